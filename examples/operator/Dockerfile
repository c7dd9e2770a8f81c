# From the root of the repository:
#   docker build -f examples/operator/Dockerfile -t app-operator:dev .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -ldflags='-s -w' -o /operator ./examples/operator

# The operator talks only to the API server, whose CA comes with its service account.
FROM scratch
COPY --from=build /operator /operator
USER 65532:65532
ENTRYPOINT ["/operator"]
