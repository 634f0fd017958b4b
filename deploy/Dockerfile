# Build from the repository's root:
#
#   docker build -f deploy/Dockerfile -t rollrank .                                  every command
#   docker build -f deploy/Dockerfile -t rollrank-taskmanager --target taskmanager . a Flink task manager
#   docker build -f deploy/Dockerfile -t rollrank-template --target template .       a Dataflow Flex Template

FROM golang:1.26 AS source
ENV CGO_ENABLED=0 GOTOOLCHAIN=auto
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download

FROM source AS build
COPY . .
ARG VERSION=dev
RUN go build -trimpath -ldflags "-s -w -X github.com/rollrank/rollrank/internal/cli.version=$VERSION" -o /out/rollrank ./cmd/rollrank

FROM source AS boot
RUN go build -trimpath -o /out/boot github.com/apache/beam/sdks/v2/go/container

# Beam's boot program starts each job's worker, which the launcher uploads. So this image changes only
# with the Beam version.
FROM flink:1.20-java17 AS taskmanager
COPY --from=boot /out/boot /opt/apache/beam/boot

FROM gcr.io/dataflow-templates-base/go-template-launcher-base:latest AS template
COPY --from=build /out/rollrank /template/rollrank
ENV FLEX_TEMPLATE_GO_BINARY=/template/rollrank
ENTRYPOINT ["/opt/google/dataflow/go_template_launcher"]

FROM gcr.io/distroless/static-debian12:nonroot AS rollrank
COPY --from=build /out/rollrank /usr/local/bin/rollrank
USER 65532:65532
WORKDIR /home/nonroot
ENTRYPOINT ["/usr/local/bin/rollrank"]
