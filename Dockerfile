FROM python:3.11.14-slim-bookworm

COPY . /src
RUN apt-get update \
    && apt-get install -y --no-install-recommends git bubblewrap \
    && rm -rf /var/lib/apt/lists/* \
    && python -m venv /opt/blindtrial \
    && /opt/blindtrial/bin/pip install --no-cache-dir -c /src/constraints.txt /src \
    && useradd --uid 10001 --create-home blindtrial \
    && install -d -m 700 -o blindtrial /data

ENV PATH=/opt/blindtrial/bin:$PATH \
    BLINDTRIAL_HEARTBEAT_FILE=/tmp/heartbeat
USER 10001
WORKDIR /data
VOLUME /data

# The bot touches the file after each poll, which lasts 25 s at most.
HEALTHCHECK --interval=30s --start-period=60s \
    CMD find "$BLINDTRIAL_HEARTBEAT_FILE" -mmin -2 | grep -q .
ENTRYPOINT ["blindtrial"]
CMD ["serve"]
