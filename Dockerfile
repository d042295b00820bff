# One image for the webserver, the daemon, the command line and Dask. See docs/deployment.md.
FROM python:3.11.13-slim-bookworm

ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore

# The libraries come first, so that a change to the code does not install them again.
# They lack fdasrsf, which has no wheel for arm64. scikit-fda asks for it, but not in the parts that are used.
COPY docker-requirements.txt /src/
RUN pip install --no-deps --only-binary :all: --requirement /src/docker-requirements.txt

COPY pyproject.toml README.md /src/
COPY bikeseg_pipeline /src/bikeseg_pipeline
RUN pip install --no-deps /src \
    && ! pip check | grep --invert-match 'requires fdasrsf' \
    && rm -r /src \
    && useradd --uid 1000 --no-create-home bikeseg \
    && install --directory --owner bikeseg /data

# Any user id may run the image, so nothing is written outside /data and /tmp.
ENV BIKESEG_DATA=/data \
    DAGSTER_HOME=/data/dagster \
    NUMBA_CACHE_DIR=/data/.cache/numba \
    HOME=/tmp \
    PYTHONUNBUFFERED=1
USER 1000
# Not /data: Dagster imports from the working directory, and files are dropped there.
WORKDIR /opt
CMD ["bikeseg", "--help"]
