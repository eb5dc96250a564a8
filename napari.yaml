name: napari-punctum
display_name: Punctum
visibility: public
categories: [Annotation, Measurement, Simulation, Visualization]
contributions:
  commands:
    - id: napari-punctum.gold
      title: Gold particles
      python_name: punctum.panels:GoldPanel
    - id: napari-punctum.domains
      title: Domain fit
      python_name: punctum.panels:DomainPanel
    - id: napari-punctum.fish
      title: Fish metastases
      python_name: punctum.panels:FishPanel
    - id: napari-punctum.compare
      title: Compare groups
      python_name: punctum.panels:ComparePanel
    - id: napari-punctum.simulator
      title: Pattern simulator
      python_name: punctum.panels:SimulatorPanel
    - id: napari-punctum.receptors
      title: Receptors
      python_name: punctum.panels:ReceptorsPanel
    - id: napari-punctum.vegf
      title: VEGF simulation
      python_name: punctum.panels:VegfPanel
    - id: napari-punctum.study
      title: Study
      python_name: punctum.panels:StudyPanel
    - id: napari-punctum.sample_micrograph
      title: Simulated micrograph
      python_name: punctum.panels.gold.sample:simulated_micrograph
    - id: napari-punctum.sample_larvae
      title: Simulated larvae (two-group study)
      python_name: punctum.panels.fish.sample:simulated_larvae
    - id: napari-punctum.sample_cells
      title: Simulated receptor counts
      python_name: punctum.panels.receptors.sample:simulated_cells
    - id: napari-punctum.write_layer
      title: Save a table with units
      python_name: punctum.panels.writer:write_layer
    - id: napari-punctum.get_reader
      title: Open in Punctum
      python_name: punctum.panels.reader:get_reader
  readers:
    # napari asks the user whenever two readers claim a name, so TIFF, PNG and plain CSV stay its own.
    - command: napari-punctum.get_reader
      accepts_directories: true
      filename_patterns:
        ["*.czi", "*.nd2", "*.lif", "*.mrc", "*.map", "*.dm3", "*.dm4", "*.fcs", "*.lmd", "*.roi",
         "*.zip", "*.xls", "*.xlsx", "*.tsv", "*.txt", "*esults*.csv", "study.json"]
  widgets:
    - command: napari-punctum.gold
      display_name: Gold particles
    - command: napari-punctum.domains
      display_name: Domain fit
    - command: napari-punctum.fish
      display_name: Fish metastases
    - command: napari-punctum.compare
      display_name: Compare groups
    - command: napari-punctum.simulator
      display_name: Pattern simulator
    - command: napari-punctum.receptors
      display_name: Receptors
    - command: napari-punctum.vegf
      display_name: VEGF simulation
    - command: napari-punctum.study
      display_name: Study
  sample_data:
    - command: napari-punctum.sample_micrograph
      key: micrograph
      display_name: Simulated micrograph
    - command: napari-punctum.sample_larvae
      key: larvae
      display_name: Simulated larvae (two-group study)
    - command: napari-punctum.sample_cells
      key: cells
      display_name: Simulated receptor counts
  writers:
    - command: napari-punctum.write_layer
      display_name: points table with units
      layer_types: [points]
      filename_extensions: [.csv, .xlsx]
    - command: napari-punctum.write_layer
      display_name: shapes table with units
      layer_types: [shapes]
      filename_extensions: [.csv, .xlsx]
  menus:
    napari/layers/measure:
      - command: napari-punctum.gold
      - command: napari-punctum.fish
