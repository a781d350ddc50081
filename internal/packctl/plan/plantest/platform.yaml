# A small platform with one kind for each way in which kinds can behave.
format: 1
name: test

kinds:
  # Names are unique, and a folder and its home page may refer to each other.
  folders:
    id: id
    ids: client
    match: name
    unique: name
    stamp: {in: description}
    ignore: revision
    defaults: {color: grey}
    refs:
      - {at: home, to: pages, optional: true}
    list: {http: GET /folders}
    create: {http: POST /folders, batch: 100}
    update: {http: "PATCH /folders/{id}"}
    delete: {http: "DELETE /folders/{id}"}

  # A table may hold data, and is created with its columns.
  tables:
    id: id
    ids: name
    stamp: {in: description}
    destructive: engine
    children:
      - {at: columns, kind: columns, link: table, inline: true}
    list: {http: GET /tables}
    create: {http: POST /tables}
    update: {http: "PATCH /tables/{id}"}
    delete: {http: "DELETE /tables/{id}"}
    holds: {http: "GET /tables/{id}/rows"}

  # A column has no stamp of its own.
  columns:
    id: id
    ids: name
    stamp: {parent: tables}
    refs:
      - {at: table, to: tables, on_delete: cascade}
      - {at: target, to: tables, on_delete: block}
    list: {http: GET /columns}
    create: {http: POST /columns}
    update: {http: "PATCH /columns/{id}"}
    delete: {http: "DELETE /columns/{id}"}

  # Two pages may have the same name.
  pages:
    id: id
    ids: client
    match: name
    stamp: {in: description}
    refs:
      - {at: folder, to: folders, on_delete: cascade}
      - {at: table, to: tables, on_delete: block}
      - {at: next, to: pages}
      - {at: see, to: pages, unchecked: true}
      - {at: twin, to: pages, optional: true}
    list: {http: GET /pages}
    create: {http: POST /pages, batch: 100}
    update: {http: "PATCH /pages/{id}"}
    delete: {http: "DELETE /pages/{id}"}

  # The server chooses a hook's id, and an update cannot change its event.
  hooks:
    id: id
    ids: server
    match: name
    stamp: {in: description}
    fixed: event
    refs:
      - {at: page, to: pages}
    list: {http: GET /hooks}
    create: {http: POST /hooks}
    update: {http: "PATCH /hooks/{id}"}
    delete: {http: "DELETE /hooks/{id}"}

  # A log can be neither changed nor deleted.
  logs:
    id: id
    ids: name
    stamp: {in: description}
    list: {http: GET /logs}
    create: {http: POST /logs}

  # A queue lies in a folder and may hold data. Its name is its id, and an update cannot change its type.
  queues:
    id: id
    ids: name
    stamp: {in: description}
    fixed: type
    refs:
      - {at: folder, to: folders, on_delete: cascade}
    list: {http: GET /queues}
    create: {http: POST /queues}
    update: {http: "PATCH /queues/{id}"}
    delete: {http: "DELETE /queues/{id}"}
    holds: {http: "GET /queues/{id}/messages"}

  bindings:
    id: id
    ids: name
    stamp: {in: description}
    refs:
      - {at: queue, to: queues, on_delete: cascade}
    list: {http: GET /bindings}
    create: {http: POST /bindings}
    update: {http: "PATCH /bindings/{id}"}
    delete: {http: "DELETE /bindings/{id}"}
