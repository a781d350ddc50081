# An image for a worker. It has not been built or run. From the top of the checkout:
#   docker build -f examples/cluster/Dockerfile -t toolfit-worker .
#   docker run --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined \
#     -e TEMPORAL_ADDRESS -e TOOLFIT_STORE -e ANTHROPIC_API_KEY --stop-timeout 900 toolfit-worker --jobs 2
FROM golang:1.26-trixie AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY cmd cmd
COPY internal internal
COPY experiments experiments
COPY platforms platforms
RUN CGO_ENABLED=0 go build -trimpath -ldflags '-s -w' -o /out/ ./cmd/toolfit ./cmd/toolfit-cluster

# Add the programs that your own arms name. All workers of a run need the same releases of them, so build once.
FROM node:22-trixie-slim
RUN apt-get update \
 && apt-get install -y --no-install-recommends bubblewrap ca-certificates chromium fonts-liberation gh git python3-pip tini \
 && pip install --break-system-packages --no-cache-dir uv==0.12.21 \
 && rm -rf /var/lib/apt/lists/*
COPY --from=build /out/ /usr/local/bin/

# This is the image's user "node". Kubernetes can tell that it is not root only from the number.
USER 1000
ENV HOME=/home/node
WORKDIR /home/node
ENTRYPOINT ["tini", "--", "toolfit-cluster", "worker"]
