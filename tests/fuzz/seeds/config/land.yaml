worlds:
  w:
    terrain: {seed: 7, map: {squares: [9, 8]}, level: [{rect: [0, 0, 1, 1]}], models: {url: m.drft, rock: [1, a]}}
    scatter: {packs: {p: {shape: {}, surface: {mix: [1, 2]}, rows: {a: {solid: 1}}, rules: [{q: wet, lo: 0, hi: 1}], lods: [9]}}}
