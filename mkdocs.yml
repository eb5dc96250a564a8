site_name: Punctum
theme:
  name: material
  font: false
  features: [navigation.sections, content.code.copy]
markdown_extensions: [tables, pymdownx.superfences, toc]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_section_style: list
            docstring_options: {warn_missing_types: false}
            extensions: [docs/scripts/settings_in_reference.py]
            filters: ["!^_"]
            heading_level: 3
            merge_init_into_class: true
            separate_signature: true
            show_attribute_values: false
            show_bases: false
            show_labels: false
            show_root_heading: true
            show_source: false
exclude_docs: scripts/
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - index.md
  - Walk-throughs:
      - guides/gold.md
      - guides/compartments.md
      - guides/study.md
      - guides/domains.md
      - guides/fish.md
      - guides/compare.md
      - guides/receptors.md
      - guides/vegf.md
      - guides/figures.md
  - Methods:
      - methods/index.md
      - methods/gold-detection.md
      - methods/gold-patterns.md
      - methods/gold-labelling.md
      - methods/gold-domains.md
      - methods/finding-larvae.md
      - methods/fish-images.md
      - methods/fish-comparison.md
      - methods/receptors.md
      - methods/vegf.md
  - Evidence:
      - performance.md
      - fish-validation.md
      - vegf-paper.md
  - File formats:
      - formats/images.md
      - formats/points.md
      - formats/results.md
      - formats/gold-tables.md
      - formats/study.md
      - formats/fish.md
      - formats/template-points.md
      - formats/flow.md
      - formats/scenarios.md
  - Reference:
      - command.md
      - Python:
          - A tour: python.md
          - reference/io.md
          - reference/spatial.md
          - reference/gold.md
          - reference/domains.md
          - reference/fish.md
          - reference/receptors.md
          - reference/vegf.md
          - reference/study.md
      - limits.md
      - contributing.md
