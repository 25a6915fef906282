FROM python:3.12-slim

COPY pyproject.toml README.md LICENSE config.example.toml /tmp/agentcli/
COPY agentcli /tmp/agentcli/agentcli
RUN pip install --no-cache-dir /tmp/agentcli \
    && useradd --create-home --uid 1000 agent \
    && install --directory --mode 1777 /data

USER agent
ENV OLLAMA_HOST=host.docker.internal:11434 AGENTCLI_HOME=/data
VOLUME /data
WORKDIR /project
ENTRYPOINT ["agent"]
