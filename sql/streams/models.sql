-- One row for each partition of each model: of a call in a stream, or of a model instance.
-- The baseline is the accuracy, on the same rows, of repeating the previous label.
CREATE OR REPLACE VIEW argus.models WITH (security_barrier) AS
SELECT h.name, h.kind, m.label AS output, m.aggregate, m.partition, m.rows, m.tested,
       m.correct::float8 / nullif(m.tested, 0) AS accuracy, m.repeated::float8 / nullif(m.tested, 0) AS baseline,
       m.content
FROM argus_private.stream_models m
JOIN (SELECT id, name, 'stream' AS kind, owner FROM argus.streams
      UNION ALL SELECT id, name, kind, owner FROM argus.definitions) AS h ON h.id = m.holder
WHERE argus_private.may_see(h.owner);

CREATE OR REPLACE VIEW argus.model_contents AS
SELECT m.name, m.kind, m.output, m.aggregate, m.partition, e.n, e.content
FROM argus.models m, jsonb_array_elements(m.content) WITH ORDINALITY AS e (content, n);
