# The tenancy that "packctl sample" and the install experiment serve.
format: 2
name: sample
base: /api
headers:
  Authorization: Bearer {token}
reply: .data
error: .error? // empty
parallel: 4
mcp: {path: /mcp, reply: .data}

ledger:
  name: name
  text: value
  max: 4000000
  kind:
    id: id
    ids: client
    list: {http: "GET /records?page={page}", first_page: 1, total: .total}
    create: {http: POST /records}
    update: {http: "PATCH /records/{id}"}
    delete: {http: "DELETE /records/{id}"}
    mcp:
      list: {tool: list_records, args: {page: "{page}"}, first_page: 1, total: .total}
      create: {tool: create_record, args: {data: "{body}"}}
      update: {tool: update_record, args: {id: "{id}", data: "{body}"}}
      delete: {tool: delete_record, args: {id: "{id}"}}

kinds:
  lookups:
    <<: &common
      id: id
      ids: client
      match: name
      unique: name
      stamp: {ledger: true, was: {in: description}}
      version: revision
      ignore: [created_at, updated_at, links]
      defaults: {description: "", enabled: true}
    list: {http: "GET /lookups?page={page}", first_page: 1, total: .total}
    create: {http: POST /lookups, batch: 100}
    update: {http: "PATCH /lookups/{id}", headers: &unedited {If-Match: '"{version}"'}}
    delete: {http: "DELETE /lookups/{id}", headers: *unedited}
    mcp:
      list: {tool: list_lookups, args: {page: "{page}"}, first_page: 1, total: .total}
      create: {tool: create_lookup, args: {data: "{body}"}}
      update: {tool: update_lookup, args: {id: "{id}", data: "{body}"}}
      delete: {tool: delete_lookup, args: {id: "{id}"}}

  fields:
    <<: *common
    refs:
      - {at: lookup, to: lookups, on_delete: block}
    list: {http: "GET /fields?page={page}", first_page: 1, total: .total}
    create: {http: POST /fields, batch: 100}
    update: {http: "PATCH /fields/{id}", headers: *unedited}
    delete: {http: "DELETE /fields/{id}", headers: *unedited}
    mcp:
      list: {tool: list_fields, args: {page: "{page}"}, first_page: 1, total: .total}
      create: {tool: create_field, args: {data: "{body}"}}
      update: {tool: update_field, args: {id: "{id}", data: "{body}"}}

  forms:
    <<: *common
    refs:
      - {at: sections.*.fields.*, to: fields, on_delete: block}
    list: {http: "GET /forms?page={page}", first_page: 1, total: .total}
    create: {http: POST /forms, batch: 100}
    update: {http: "PATCH /forms/{id}", headers: *unedited}
    delete: {http: "DELETE /forms/{id}", headers: *unedited}
    mcp:
      list: {tool: list_forms, args: {page: "{page}"}, first_page: 1, total: .total}
      create: {tool: create_form, args: {data: "{body}"}}
      update: {tool: update_form, args: {id: "{id}", data: "{body}"}}
      delete: {tool: delete_form, args: {id: "{id}"}}

  workspaces:
    <<: *common
    refs:
      - {at: forms.*, to: forms, on_delete: block}
      - {at: home, to: dashboards, optional: true}
    list: {http: "GET /workspaces?page={page}", first_page: 1, total: .total}
    create: {http: POST /workspaces, batch: 100}
    update: {http: "PATCH /workspaces/{id}", headers: *unedited}
    delete: {http: "DELETE /workspaces/{id}", headers: *unedited}
    mcp:
      list: {tool: list_workspaces, args: {page: "{page}"}, first_page: 1, total: .total}
      create: {tool: create_workspace, args: {data: "{body}"}}
      update: {tool: update_workspace, args: {id: "{id}", data: "{body}"}}
      delete: {tool: delete_workspace, args: {id: "{id}"}}

  insights:
    <<: *common
    refs:
      - {at: workspace, to: workspaces, on_delete: cascade}
      - {at: measure.field, to: fields, on_delete: block}
      - {at: group_by, to: fields, on_delete: block}
    list: {http: "GET /insights?page={page}", first_page: 1, total: .total}
    create: {http: POST /insights, batch: 100}
    update: {http: "PATCH /insights/{id}", headers: *unedited}
    delete: {http: "DELETE /insights/{id}", headers: *unedited}
    mcp:
      list: {tool: list_insights, args: {page: "{page}"}, first_page: 1, total: .total}
      create: {tool: create_insight, args: {data: "{body}"}}
      update: {tool: update_insight, args: {id: "{id}", data: "{body}"}}
      delete: {tool: delete_insight, args: {id: "{id}"}}

  views:
    <<: *common
    refs:
      - {at: workspace, to: workspaces, on_delete: cascade}
      - {at: columns.*, to: fields, on_delete: block}
    list: {http: "GET /views?page={page}", first_page: 1, total: .total}
    create: {http: POST /views, batch: 100}
    update: {http: "PATCH /views/{id}", headers: *unedited}
    delete: {http: "DELETE /views/{id}", headers: *unedited}
    mcp:
      list: {tool: list_views, args: {page: "{page}"}, first_page: 1, total: .total}
      create: {tool: create_view, args: {data: "{body}"}}
      update: {tool: update_view, args: {id: "{id}", data: "{body}"}}
      delete: {tool: delete_view, args: {id: "{id}"}}

  dashboards:
    <<: *common
    refs:
      - {at: workspace, to: workspaces, on_delete: cascade}
      - {at: tiles.*.insight, to: insights, on_delete: block}
    list: {http: "GET /dashboards?page={page}", first_page: 1, total: .total}
    create: {http: POST /dashboards, batch: 100}
    update: {http: "PATCH /dashboards/{id}", headers: *unedited}
    delete: {http: "DELETE /dashboards/{id}", headers: *unedited}
    mcp:
      list: {tool: list_dashboards, args: {page: "{page}"}, first_page: 1, total: .total}
      create: {tool: create_dashboard, args: {data: "{body}"}}
      update: {tool: update_dashboard, args: {id: "{id}", data: "{body}"}}
      delete: {tool: delete_dashboard, args: {id: "{id}"}}

  flows:
    <<: *common
    refs:
      - {at: nodes.*.field, to: fields, on_delete: block}
    list: {http: "GET /flows?page={page}", first_page: 1, total: .total}
    create: {http: POST /flows, batch: 100}
    update: {http: "PATCH /flows/{id}", headers: *unedited}
    delete: {http: "DELETE /flows/{id}", headers: *unedited}
    mcp:
      list: {tool: list_flows, args: {page: "{page}"}, first_page: 1, total: .total}
      create: {tool: create_flow, args: {data: "{body}"}}
      update: {tool: update_flow, args: {id: "{id}", data: "{body}"}}
      delete: {tool: delete_flow, args: {id: "{id}"}}

  scheduled_rules:
    <<: *common
    refs:
      - {at: flow, to: flows, on_delete: cascade}
    list: {http: "GET /scheduled_rules?page={page}", first_page: 1, total: .total}
    create: {http: POST /scheduled_rules, batch: 100}
    update: {http: "PATCH /scheduled_rules/{id}", headers: *unedited}
    delete: {http: "DELETE /scheduled_rules/{id}", headers: *unedited}
    mcp:
      list: {tool: list_scheduled_rules, args: {page: "{page}"}, first_page: 1, total: .total}
      create: {tool: create_scheduled_rule, args: {data: "{body}"}}
      update: {tool: update_scheduled_rule, args: {id: "{id}", data: "{body}"}}
      delete: {tool: delete_scheduled_rule, args: {id: "{id}"}}
