# mqbench alone, with no shell, for loading external brokers. See docs/kubernetes.md.
ARG GO_IMAGE=golang:1.26

FROM ${GO_IMAGE} AS build
WORKDIR /empty
WORKDIR /src
COPY go.mod go.sum ./
RUN ["go", "mod", "download"]
COPY . .
ENV CGO_ENABLED=0
RUN ["go", "build", "-trimpath", "-ldflags=-s -w", "-o", "/mqbench", "./cmd/mqbench"]

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build --chown=65532:65532 /empty /tmp
COPY --from=build --chown=65532:65532 /empty /work
COPY --from=build /mqbench /usr/local/bin/
ENV PATH=/usr/local/bin MQBENCH_CACHE=/tmp/mqbench
USER 65532:65532
WORKDIR /work
ENTRYPOINT ["mqbench"]
