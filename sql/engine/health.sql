CREATE OR REPLACE VIEW argus.health AS SELECT * FROM argus_private.engine_health();
