FROM python:3.11-slim AS build
COPY . /source
RUN python -m venv /opt/nnplay && /opt/nnplay/bin/pip install --no-cache-dir /source

FROM python:3.11-slim
RUN useradd --create-home --uid 10001 nnplay
COPY --from=build /opt/nnplay /opt/nnplay
USER 10001
WORKDIR /home/nnplay

# The server and the health check both read the port and the URL prefix from here.
ENV PATH=/opt/nnplay/bin:$PATH STREAMLIT_SERVER_PORT=8501
COPY hosting/health.py /opt/health.py
EXPOSE 8501
HEALTHCHECK --interval=30s --timeout=10s --start-period=30s CMD ["python", "/opt/health.py"]
ENTRYPOINT ["nnplay", "--host", "0.0.0.0"]
