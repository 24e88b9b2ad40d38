FROM python:3.13-slim-trixie AS build
RUN pip install --no-cache-dir uv==0.13.15
ENV UV_PROJECT_ENVIRONMENT=/opt/arena UV_COMPILE_BYTECODE=1 UV_PYTHON_DOWNLOADS=never
WORKDIR /source
# The dependencies come first, so that a change of code does not install them again.
COPY pyproject.toml uv.lock ./
RUN uv sync --frozen --no-dev --extra s3 --no-install-project
COPY . .
RUN uv sync --frozen --no-dev --extra s3 --no-editable

FROM python:3.13-slim-trixie
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ffmpeg \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home arena \
    && install -d -o arena -g arena -m 700 /data
COPY --from=build /opt/arena /opt/arena
ENV PATH=/opt/arena/bin:$PATH ARENA_DATA_DIR=/data PYTHONUNBUFFERED=1
USER 10001
WORKDIR /home/arena
VOLUME /data
EXPOSE 8000
CMD ["arena", "serve", "--host", "0.0.0.0", "--port", "8000"]
