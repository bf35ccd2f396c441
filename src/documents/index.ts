export {
  type DocumentSource,
  type JsonLoadOptions,
  loadJson,
  type LoadOptions,
  type LoadProgress,
  type LoadResult,
  loadXml,
} from './load.js';
export { DocumentError } from './tokens.js';
