# Tidemark on S3 and Redis, watching a program that leaks. See docs/containers.md.
name: tidemark

x-confined: &confined
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  mem_limit: 512m

x-tidemark: &tidemark
  <<: *confined
  build: ../..
  stop_grace_period: 30s

x-service: &service
  <<: *tidemark
  depends_on:
    s3: { condition: service_healthy }
    redis: { condition: service_started }
  healthcheck:
    test:
      - CMD
      - node
      - -e
      - "fetch('http://127.0.0.1:' + process.env.TIDEMARK_PORT + '/healthz').then(({ ok }) => process.exit(+!ok))"
    interval: 10s
    start_period: 30s

x-settings: &settings
  TIDEMARK_PORT: 4040
  TIDEMARK_PUBLIC_URL: ${TIDEMARK_PUBLIC_URL:-http://127.0.0.1:4040}
  TIDEMARK_STORE: s3://tidemark/profiles
  TIDEMARK_REDIS_URL: redis://redis:6379
  TIDEMARK_FLUSH_SECONDS: 10
  TIDEMARK_SLACK_WEBHOOK_URL: ${TIDEMARK_SLACK_WEBHOOK_URL:-}
  TIDEMARK_SLACK_SUSPECTED: ${TIDEMARK_SLACK_SUSPECTED:-false}
  TIDEMARK_TOKENS: default:admin:${ADMIN_TOKEN:?make .env as docs/containers.md shows},default:write:${AGENT_TOKEN:?make .env as docs/containers.md shows}
  AWS_ENDPOINT_URL_S3: http://s3:9000
  AWS_REGION: us-east-1
  AWS_ACCESS_KEY_ID: tidemark
  AWS_SECRET_ACCESS_KEY: ${S3_PASSWORD:?make .env as docs/containers.md shows}
  AWS_EC2_METADATA_DISABLED: "true"

services:
  s3:
    image: quay.io/minio/minio:RELEASE.2025-09-07T16-13-09Z
    restart: unless-stopped
    # Tidemark does not create its bucket. To MinIO, a folder is one.
    entrypoint: [sh, -c]
    command:
      ["mkdir -p /data/tidemark && exec minio server --address 0.0.0.0:9000 --certs-dir /data/.certs --quiet /data"]
    environment:
      MINIO_ROOT_USER: tidemark
      MINIO_ROOT_PASSWORD: ${S3_PASSWORD}
      MINIO_BROWSER: "off"
      MINIO_UPDATE: "off"
      MINIO_CALLHOME_ENABLE: "off"
    healthcheck:
      test: [CMD, mc, ready, local]
      interval: 5s
      start_period: 30s
    networks: [backend]
    volumes: ["s3:/data"]

  redis:
    <<: *confined
    image: redis:8-alpine
    user: redis
    # It holds nothing that the store does not, so it saves nothing.
    command:
      [
        redis-server,
        --bind,
        0.0.0.0,
        --port,
        "6379",
        --protected-mode,
        "no",
        --save,
        "",
        --maxmemory-policy,
        noeviction,
      ]
    networks: [backend]

  api:
    <<: *service
    command: [serve, --role, api]
    environment: *settings
    networks: [default, backend]
    ports: ["127.0.0.1:4040:4040"]

  worker:
    <<: *service
    command: [serve, --role, worker]
    environment: *settings
    networks: [default, backend]
    deploy: { replicas: 2 }

  leaky:
    <<: *confined
    build: ../../examples/leaky

  agent:
    <<: *tidemark
    command: [agent, --workload, leaky, --memory-limit, 512Mi, --interval, 5s, "http://leaky:6060"]
    environment:
      TIDEMARK_URL: http://api:4040
      TIDEMARK_TOKEN: ${AGENT_TOKEN}
    depends_on: [api, leaky]

networks:
  # Only the service reaches the store and the queue.
  backend: { internal: true }

volumes:
  s3:
