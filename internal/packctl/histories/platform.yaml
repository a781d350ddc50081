# The part of Directus that histories use. It leaves out the default of a preset's layout, so that the server fills one field in unforeseen.
format: 2
name: memory
reply: .data
ledger:
  name: key
  text: value
  max: 900
  kind:
    id: id
    ids: server
    match: key
    list: {http: GET /translations}
    create: {http: POST /translations}
    update: {http: "PATCH /translations/{id}"}
    delete: {http: "DELETE /translations/{id}"}
kinds:
  dashboards:
    id: id
    ids: uuid
    match: name
    defaults: {icon: dashboard}
    list: {http: GET /dashboards}
    create: {http: POST /dashboards, batch: 2}
    update: {http: PATCH /dashboards, batch: 2}
    delete: {http: DELETE /dashboards, batch: 2}
  panels:
    id: id
    ids: uuid
    match: [dashboard, name]
    refs: [{at: dashboard, to: dashboards, on_delete: cascade}]
    list: {http: GET /panels}
    create: {http: POST /panels, batch: 2}
    update: {http: "PATCH /panels/{id}"}
    delete: {http: DELETE /panels, batch: 2}
  presets:
    id: id
    ids: server
    match: [collection, bookmark]
    defaults: {icon: bookmark}
    list: {http: GET /presets}
    create: {http: POST /presets, batch: 2}
    update: {http: "PATCH /presets/{id}"}
    delete: {http: "DELETE /presets/{id}"}
