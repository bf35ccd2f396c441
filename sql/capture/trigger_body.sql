-- The text of the trigger function for one physical table of a source.
--
-- Its first test folds, at planning, to one comparison and one look at a sequence. TG_RELID differs
-- from the constant only after a dump and restore. There is no EXCEPTION block, which would cost a
-- subtransaction a statement, unless the table is so wide that a row of it may not fit in the log,
-- or it leads a stream and its columns have just changed.
--
-- is_fit compares this text with the installed function's, so even a change of layout has every table refitted.
CREATE OR REPLACE FUNCTION argus_private.trigger_body(source argus_private.sources, member regclass) RETURNS text
LANGUAGE plpgsql STABLE AS $function$
DECLARE
  shape text;
  known text;
BEGIN
  SELECT format('%L, %L', coalesce(array_agg(a.attname ORDER BY n), '{}'),
                coalesce(array_agg(a.atttypid ORDER BY n), '{}')) INTO shape
  FROM jsonb_array_elements(source.columns) WITH ORDINALITY AS e (c, n)
  JOIN pg_attribute a ON a.attrelid = member AND a.attname = (c ->> 'name')::name;
  SELECT format('ARRAY[%s]', string_agg(format('%L::regclass', oid), ', ' ORDER BY oid)) INTO known
  FROM argus_private.members(member);

  RETURN format($body$
#variable_conflict use_variable
DECLARE
  change_id bigint;
  logged bigint;
BEGIN
  IF TG_RELID <> %2$L::oid OR NOT argus_private.columns_fit(%2$L::regclass, %3$s)
    OR argus_private.has_strangers(%2$L::regclass, %4$s)
     OR pg_sequence_last_value('argus_private.overflow_%1$s') IS NOT NULL
  THEN
    IF pg_sequence_last_value('argus_private.overflow_%1$s') IS NOT NULL THEN
      RETURN NULL;
    ELSIF NOT (CASE WHEN TG_RELID = %2$L::oid THEN argus_private.columns_fit(%2$L::regclass, %3$s)
               ELSE argus_private.columns_fit(TG_RELID, %3$s) END) THEN
      PERFORM argus_private.log_gap(%1$s);%13$s
      RETURN NULL;
    ELSIF TG_LEVEL = 'STATEMENT' AND argus_private.has_strangers(TG_RELID, %4$s) THEN
      PERFORM argus_private.log_gap(%1$s);
    END IF;
  END IF;

  change_id := nextval('argus_private.change_id');
  IF TG_OP = 'INSERT' AND TG_LEVEL = 'STATEMENT' THEN
    %5$s INTO logged;
  ELSIF TG_OP = 'UPDATE' AND TG_LEVEL = 'STATEMENT' THEN
    %6$s INTO logged;
  ELSIF TG_OP = 'DELETE' AND TG_LEVEL = 'STATEMENT' THEN
    %7$s INTO logged;
  ELSIF TG_OP = 'INSERT' THEN
    %8$s INTO logged;
  ELSIF TG_OP = 'UPDATE' THEN
    %9$s INTO logged;
  ELSIF TG_OP = 'DELETE' THEN
    %10$s INTO logged;
  ELSE
    logged := argus_private.log_truncate(%1$s, %11$L, TG_RELID, change_id);
  END IF;

  -- The sample is hashed, or tables that are written in turn could dodge it for ever.
  IF logged >= 128 OR hashint8(change_id) & 127 = 0 OR pg_sequence_last_value('argus_private.asleep') = 1 THEN
    IF logged IS NOT NULL THEN
      PERFORM argus_private.limit_backlog(%1$s, 'argus_private.log_%1$s'), argus_private.wake();
    END IF;
  END IF;
  RETURN NULL;%12$s
END
$body$,
    source.id, member::oid, shape, known,
    argus_private.log_statement(source.id, source.columns, 'change_id', NULL, 'new_rows', source.numbered),
    argus_private.log_statement(source.id, source.columns, 'change_id', 'old_rows', 'new_rows'),
    argus_private.log_statement(source.id, source.columns, 'change_id', 'old_rows', NULL),
    argus_private.log_statement(source.id, source.columns, 'change_id', NULL, 'NEW'),
    argus_private.log_statement(source.id, source.columns, 'change_id', 'OLD', 'NEW'),
    argus_private.log_statement(source.id, source.columns, 'change_id', 'OLD', NULL),
    source.columns,
    CASE WHEN jsonb_array_length(source.columns) > 250 THEN format($handler$
EXCEPTION WHEN program_limit_exceeded THEN
  PERFORM argus_private.log_gap(%s);
  RETURN NULL;$handler$, source.id) END,
    CASE WHEN source.numbered THEN format($misfit$
      IF TG_OP = 'INSERT' THEN
        DECLARE
          styles jsonb;
        BEGIN
          styles := argus_private.swap_settings(
            '{"DateStyle": "ISO", "IntervalStyle": "postgres", "extra_float_digits": "3"}');
          IF TG_LEVEL = 'STATEMENT' THEN
            EXECUTE argus_private.log_by_name(%1$s, TG_RELID, 'new_rows') USING nextval('argus_private.change_id');
          ELSE
            EXECUTE argus_private.log_by_name(%1$s, TG_RELID, '(SELECT ($2).*)')
            USING nextval('argus_private.change_id'), NEW;
          END IF;
          PERFORM argus_private.swap_settings(styles), argus_private.limit_backlog(%1$s, 'argus_private.log_%1$s');
        EXCEPTION WHEN OTHERS THEN
          -- The gap is on record, and the write must not fail.
        END;
      END IF;$misfit$, source.id) END);
END
$function$;
