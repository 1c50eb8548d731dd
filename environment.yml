# conda env create -f environment.yml, from the root of the checkout. The versions are those of pyproject.toml.
name: courseatlas
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - gensim=4.4.0
  - ipykernel=7.4.0
  - joblib=1.6.0
  - matplotlib-base=3.11.2
  - myst-nb=1.4.0
  - networkx=3.6.1
  - numpy=2.4.6
  - opentsne=1.0.4
  - papermill=2.7.0
  - pooch=1.9.0
  - rich=15.0.0
  - scikit-learn=1.9.1
  - scipy=1.17.1
  - seaborn-base=0.13.2
  - sphinx=9.0.4
  - sphinx-book-theme=1.4.0
  # conda-forge lacked these versions when they were pinned.
  - pip:
      - babel==2.19.0
      - chardet==7.8.0
      - duckdb==2.0.1
      - filelock==4.7.0
      - jinja2==3.1.6
      - jupyterlab==4.7.0
      - jupytext==1.19.8
      - nbclient==0.11.0
      - noto-cjk-sans-otc==0.0.1
      - pandas==3.1.2
      - platformdirs==4.16.0
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - pymupdf-fonts==1.0.5
      - python-calamine==0.12.0
      - pyyaml==6.0.5
      - snowballstemmer==3.2.1
      - sphinx-mathjax-offline==0.0.2
      - stopwordsiso==0.7.1
      - threadpoolctl==3.8.0
      - typer==0.35.0
      - tzdata==2026.6
      - xxhash==4.1.0
      - -e .
