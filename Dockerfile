FROM python:3.12-slim

WORKDIR /src
COPY requirements.txt .
RUN pip install --no-cache-dir -r requirements.txt
COPY . .
RUN pip install --no-cache-dir --no-deps . \
    && useradd --create-home --uid 1000 cytollp \
    && install -d -o cytollp /workspace /data

USER 1000
WORKDIR /home/cytollp
ENV CYTOLLP_HOME=/workspace CYTOLLP_DATA=/data NUMBA_CACHE_DIR=/workspace/compiled
VOLUME /workspace
EXPOSE 8501
HEALTHCHECK --start-period=30s CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8501/_stcore/health', timeout=5)"]
ENTRYPOINT ["cytollp", "app", "--no-browser", "--address", "0.0.0.0", "--port", "8501"]
