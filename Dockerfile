FROM python:3.11-slim-bookworm AS build
# mysqlclient has no wheel.
RUN apt-get update \
    && apt-get install -y --no-install-recommends build-essential libmariadb-dev pkg-config
WORKDIR /source
COPY requirements.txt requirements-mysql.txt requirements-parquet.txt ./
RUN python -m venv /opt/dedupsite \
    && /opt/dedupsite/bin/pip install --no-cache-dir -r requirements.txt -r requirements-mysql.txt \
       -r requirements-parquet.txt
COPY . .
RUN /opt/dedupsite/bin/pip install --no-cache-dir --no-deps .

FROM python:3.11-slim-bookworm
RUN apt-get update \
    && apt-get install -y --no-install-recommends libmariadb3 tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home dedupsite \
    && install -d -o dedupsite -g dedupsite -m 700 /data
COPY --from=build /opt/dedupsite /opt/dedupsite
# The installation is read-only to the user, so compiled kernels are kept with the data.
ENV PATH=/opt/dedupsite/bin:$PATH DEDUPSITE_HOME=/data NUMBA_CACHE_DIR=/data/kernels
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
CMD ["dedupsite", "serve", "--host", "0.0.0.0"]
