// The parts of PostgreSQL's own catalog that are read here.
export type SystemTables = {
  pg_namespace: { oid: number; nspname: string };
  pg_class: { oid: number; relname: string; relnamespace: number; relkind: string; reltuples: number };
  pg_attribute: {
    attrelid: number;
    attname: string;
    attnum: number;
    atttypid: number;
    atttypmod: number;
    attcollation: number;
    attnotnull: boolean;
    attisdropped: boolean;
  };
  pg_index: {
    indrelid: number;
    indexrelid: number;
    indisprimary: boolean;
    indisunique: boolean;
    indisvalid: boolean;
    indpred: string | null;
  };
  pg_proc: { proname: string; pronamespace: number; prokind: string; proretset: boolean };
  pg_type: { oid: number; typbasetype: number; typcollation: number; typtype: string; typcategory: string };
  pg_am: { oid: number; amname: string };
  pg_opclass: { opcmethod: number; opcfamily: number; opcintype: number; opcdefault: boolean };
  pg_amop: { amopfamily: number; amoplefttype: number; amoprighttype: number; amopstrategy: number; amopopr: number };
  pg_operator: { oid: number; oprname: string; oprnamespace: number };
  pg_stats: { schemaname: string; tablename: string; attname: string; n_distinct: number };
};
