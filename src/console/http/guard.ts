// Loopback keeps out other machines, the token other users of this one, and the checks of Host and Origin the sites
// that a browser has open.
import { type Context, Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { NONCE, secureHeaders } from 'hono/secure-headers';
import { timingSafeEqual } from 'hono/utils/buffer';
import { Refusal } from './problems.js';

const MAX_BODY_BYTES = 2 * 1024 * 1024;

/** Any other name could be one that a stranger has pointed at loopback. The port is free, for SSH tunnels. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;

const SELF = "'self'";
const NONE = "'none'";

const HEADERS = secureHeaders({
  strictTransportSecurity: false,
  xFrameOptions: 'DENY',
  contentSecurityPolicy: {
    defaultSrc: [NONE],
    scriptSrc: [SELF],
    // The editor writes its own style sheet, and draws its marks as data: images.
    styleSrc: [SELF, NONCE],
    imgSrc: [SELF, 'data:'],
    connectSrc: [SELF],
    baseUri: [NONE],
    formAction: [NONE],
    frameAncestors: [NONE],
    requireTrustedTypesFor: ["'script'"],
  },
});

/** The rest of the body is not read, so its connection cannot be used again. */
function refuseLargeBody(c: Context): never {
  c.header('connection', 'close');
  throw new Refusal(
    413,
    `The request is larger than ${MAX_BODY_BYTES / 1024 ** 2} MB.`,
    'Put long lists in a table, and join it.',
  );
}

export function guard(token: string): Hono {
  return new Hono()
    .use(HEADERS)
    .use(async (c, next) => {
      c.header('cache-control', 'no-store');
      const { host = '', origin } = c.req.header();
      if (!LOOPBACK_HOST.test(host))
        throw new Refusal(
          403,
          'The console answers only to 127.0.0.1 and localhost.',
          'From another machine, use an SSH tunnel.',
        );
      const isForeign =
        c.req.path.startsWith('/api/') && ['cross-site', 'same-site'].includes(c.req.header('sec-fetch-site') ?? '');
      if (isForeign || (origin !== undefined && origin !== `http://${host}`))
        throw new Refusal(403, 'The console takes no requests from other origins.');
      await next();
    })
    .use('/api/*', async (c, next) => {
      if (!(await timingSafeEqual(`Bearer ${token}`, c.req.header('authorization') ?? ''))) {
        c.header('www-authenticate', 'Bearer');
        throw new Refusal(
          401,
          'The token is missing or out of date.',
          'Open the link that "argus ui" printed. It is new at each start.',
        );
      }
      await next();
    })
    .use('/api/*', bodyLimit({ maxSize: MAX_BODY_BYTES, onError: refuseLargeBody }));
}
