# PostgreSQL and the engine. Untried: written on a machine with no Docker engine.
#
#   export POSTGRES_PASSWORD=$(openssl rand -hex 16)
#   docker compose up --detach --build
#   docker compose exec postgres psql -U postgres
services:
  postgres:
    image: postgres:18
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD to a password of your choice}
    ports:
      - 127.0.0.1:5432:5432
    volumes:
      - data:/var/lib/postgresql
    healthcheck:
      # Over TCP, because the temporary server of the first start answers on the socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=postgres]
      interval: 2s
      retries: 30

  argus:
    build: .
    command: [run, --monitor, '0.0.0.0:9187']
    environment:
      PGHOST: postgres
      PGUSER: postgres
      PGPASSWORD: ${POSTGRES_PASSWORD}
    ports:
      - 127.0.0.1:9187:9187
    depends_on:
      postgres:
        condition: service_healthy
    restart: unless-stopped
    stop_grace_period: 1m

volumes:
  data:
