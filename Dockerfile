FROM node:24-alpine AS build
WORKDIR /build
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts --prefer-offline --no-audit --no-fund
COPY . .
RUN npm run build
RUN npm prune --omit=dev --omit=optional --ignore-scripts --offline --no-audit --no-fund \
  && mkdir -p image/bin data \
  && mv package.json dist node_modules image/ \
  && ln -s ../dist/tidemark.js image/bin/tidemark

FROM node:24-alpine
COPY --from=build /build/image /app
COPY --from=build --chown=1000:1000 /build/data /data
# Every address, of IPv6 and IPv4. The service refuses that until it is given a token.
ENV PATH=/app/bin:$PATH NODE_ENV=production TIDEMARK_HOST=:: TIDEMARK_STORE=/data
# A number, so that Kubernetes can check that it is not root.
USER 1000:1000
EXPOSE 4040
ENTRYPOINT ["tidemark"]
CMD ["serve"]
