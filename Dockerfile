FROM python:3.11-slim

COPY . /source
RUN pip install --no-cache-dir '/source[ml]' 'streamlit[auth]' \
    && rm -rf /source \
    && useradd --create-home tabletrace \
    && install -d -o tabletrace /data

USER tabletrace
WORKDIR /home/tabletrace
# An address alone configures no model, so the built-in reasoner answers until OLLAMA_MODEL or --model names one.
ENV TABLETRACE_HOME=/data OLLAMA_BASE_URL=http://host.docker.internal:11434
VOLUME /data
EXPOSE 8501
ENTRYPOINT ["tabletrace"]
CMD ["ui", "--host", "0.0.0.0", "--no-browser"]
