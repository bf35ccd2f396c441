// The columns of PostgreSQL's own catalogs that typed queries use. Every supported version has them.
export interface SystemTables {
  pg_attrdef: { adrelid: number; adnum: number };
  pg_attribute: {
    attrelid: number;
    attname: string;
    attnum: number;
    atttypid: number;
    attisdropped: boolean;
    attgenerated: string;
  };
  pg_class: { oid: number; relname: string; relnamespace: number; relkind: string };
  pg_database: { oid: number; datname: string };
  pg_index: { indexrelid: number; indrelid: number; indisvalid: boolean; indisprimary: boolean };
  pg_locks: {
    locktype: string;
    database: number | null;
    relation: number | null;
    pid: number | null;
    mode: string;
    granted: boolean;
    waitstart: Date | null;
  };
  pg_proc: { oid: number; proname: string; pronamespace: number; prokind: string };
  pg_type: { oid: number; typname: string; typcategory: string };
}
