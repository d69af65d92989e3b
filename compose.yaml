# The passwords come from .env: see docs/deployment.md. They go into URLs, so keep to letters and digits.
name: dedupsite

x-part: &part
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  env_file: .env
  environment:
    DATABASE_URL: mysql://dedupsite:${MYSQL_PASSWORD:?set it in .env}@mysql/dedupsite
    REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis/0
    MYSQL_ROOT_PASSWORD: "" # It is in .env, and no business of the site's.
  volumes:
    - data:/data
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_healthy }

services:
  migrate:
    <<: *part
    command: dedupsite migrate --no-input
    restart: "no"
    depends_on:
      mysql: { condition: service_healthy }

  web:
    <<: *part
    command: dedupsite serve --only web --host 0.0.0.0
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request as r; r.build_opener(r.ProxyHandler({})).open("http://127.0.0.1:8000/health")
      interval: 15s
      timeout: 15s
      start_period: 30s

  celery:
    <<: *part
    command: dedupsite serve --only celery

  beat:
    <<: *part
    command: dedupsite serve --only beat

  rq:
    <<: *part
    command: dedupsite serve --only rq

  mysql:
    image: mysql:8.4
    command: --innodb-buffer-pool-size=1G --innodb-redo-log-capacity=512M --skip-log-bin
    restart: unless-stopped
    stop_grace_period: 2m
    environment:
      MYSQL_DATABASE: dedupsite
      MYSQL_USER: dedupsite
      MYSQL_PASSWORD: ${MYSQL_PASSWORD:?set it in .env}
      MYSQL_ROOT_PASSWORD: ${MYSQL_ROOT_PASSWORD:?set it in .env}
    volumes:
      - mysql:/var/lib/mysql
    healthcheck:
      # Over TCP, because the temporary server of the first start answers on the socket.
      test: mysqladmin ping --host=127.0.0.1 --silent
      interval: 5s
      start_period: 3m

  redis:
    image: redis:7
    # Nothing is saved: the sweep sends a lost message again.
    command: ["redis-server", "--save", "", "--requirepass", "${REDIS_PASSWORD:?set it in .env}"]
    restart: unless-stopped
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    healthcheck:
      test: redis-cli ping | grep -q PONG
      interval: 5s

volumes:
  data:
  mysql:
