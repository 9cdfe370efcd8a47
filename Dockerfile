# Temporal's native worker needs glibc, which rules out Alpine.
FROM node:22.22.0-bookworm-slim AS build
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN node scripts/bootstrap.mjs && npm prune --omit=dev --ignore-scripts

FROM node:22.22.0-bookworm-slim
# Temporal's worker reads the system's root certificates for TLS, and the git plugin needs git.
RUN apt-get update \
  && apt-get install --yes --no-install-recommends ca-certificates git \
  && rm -rf /var/lib/apt/lists/* \
  && install -d -o node -g node -m 700 /var/lib/nightloom \
  && ln -s /app/dist/cli/main.js /usr/local/bin/nightloom
WORKDIR /app
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY --from=build /app/platform/db/migrations platform/db/migrations
COPY --from=build /app/plugins plugins
COPY --from=build /app/examples examples
ENV NODE_ENV=production NIGHTLOOM_HOME=/var/lib/nightloom NIGHTLOOM_HOST=0.0.0.0 NIGHTLOOM_PORT=7723
# The encoders and their runtime are fetched on first use, and outlive the container in the home's volume.
ENV NIGHTLOOM_CACHE=/var/lib/nightloom/cache
USER node
EXPOSE 7723
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.NIGHTLOOM_PORT}/readyz`).then((r) => process.exit(r.ok ? 0 : 1))"]
ENTRYPOINT ["node", "/app/dist/cli/main.js"]
CMD ["up"]
