# Directus 11 and 12. The token must be an administrator's.
format: 2
name: directus
headers:
  Authorization: Bearer {token}
reply: .data
error: '.errors? // empty | map(.message) | join("; ")'
parallel: 4
max_body: 950000 # the server's default limit is 1 MB

mcp:
  path: /mcp
  reply: .raw
  deletes: {tool: collections, args: {action: delete, keys: []}}
  # No tool reaches the translations. So over MCP a ledger is a hidden field, with no column, of a table that the app never shows.
  ledger:
    name: field
    text: meta.options.text
    max: 900000
    with: {collection: directus_migrations, type: alias, meta: {special: [alias, no-data], hidden: true}}
    kind:
      id: field
      ids: name
      list: {http: GET /fields/directus_migrations}
      create: {http: POST /fields/directus_migrations}
      update: {http: "PATCH /fields/directus_migrations/{field}", send: '{meta}'}
      delete: {http: "DELETE /fields/directus_migrations/{field}"}
      mcp:
        list: {tool: fields, args: {action: read, collection: directus_migrations}}
        create: {tool: fields, args: {action: create, collection: directus_migrations, data: ["{body}"]}}
        update: {tool: fields, args: {action: update, collection: directus_migrations, data: ["{body}"]}}
        delete: {tool: fields, args: {action: delete, collection: directus_migrations, field: "{field}"}}

ledger:
  name: key
  text: value
  with: {language: zxx} # the code for "no language", so that the app loads it for nobody
  kind:
    id: id
    ids: server
    match: key
    list: {http: "GET /translations?filter[key][_starts_with]=PACKCTL_&limit=-1&offset={offset}&sort=id"}
    create: {http: POST /translations}
    update: {http: "PATCH /translations/{id}", send: '{value}'}
    delete: {http: "DELETE /translations/{id}"}

# Directus 11 has no such route, and so no caps.
limits:
  - {kind: collections, what: tables, why: its licence, max: {http: GET /license, reply: .data.entitlements.collections.limit},
     counts: '.schema and (.meta != null or (has("meta") | not)) and .meta.status != "inactive" and (.collection | startswith("directus_") | not)'}
  - {kind: flows, what: active flows, why: its licence, max: {http: GET /license, reply: .data.entitlements.flows.limit},
     counts: .status != "inactive"}
  - kind: permissions
    what: permissions with rules or a choice of fields
    why: its licence
    max: {http: GET /license, reply: '.data.entitlements.custom_permission_rules_enabled | if .override // .default then null else 0 end'}
    # The rules that the app recommends for these system collections are free.
    counts: |
      (.collection | IN("directus_" + ("files", "folders", "users", "shares", "flows")) | not)
      and ((.fields // [] | any(. == "*") | not) or ([.permissions, .validation, .presets] | any(length > 0)))

omitted:
  users: {http: "GET /users?limit=0&meta=total_count", reply: .meta.total_count}
  extensions: {http: GET /extensions}
  comments: {http: "GET /comments?limit=0&meta=total_count", reply: .meta.total_count}
  shares: {http: "GET /shares?limit=0&meta=total_count", reply: .meta.total_count}
  content versions: {http: "GET /versions?limit=0&meta=total_count", reply: .meta.total_count}

# Lists ask for everything and then for more, since QUERY_LIMIT_MAX caps "limit=-1" silently.
# Nothing is written in parallel: changes to the schema race with each other.
kinds:
  collections:
    id: collection
    ids: name
    outside: true
    stamp: {ledger: true, was: {in: meta.note}}
    system: .collection | startswith("directus_")
    refs:
      - {at: meta.group, to: collections, optional: true}
      - {at: [collection, meta.sort_field], to: fields, soft: true}
      - {at: [collection, meta.archive_field], to: fields, soft: true}
      - {at: [collection, meta.item_duplication_fields.*], to: fields, soft: true}
    children:
      - {at: fields, kind: fields, link: collection, inline: true}
    # "schema: {}" makes a table, and "schema: null" a folder.
    read: if .schema then .schema = {} else . end
    normalize: .schema = (if .schema then "table" else "folder" end)
    ignore: meta.collection
    fixed: schema
    defaults: {meta.hidden: false, meta.singleton: false, meta.archive_app_filter: true, meta.accountability: all, meta.collapse: open,
      meta.versioning: false, meta.status: active}
    list: {http: GET /collections}
    # Without meta, the app would take it for a table that nobody has set up.
    create: {http: POST /collections, batch: 100, ordered: true, send: &with_meta 'if has("meta") then . else .meta = {} end'}
    update: {http: "PATCH /collections/{collection}"}
    delete: {http: "DELETE /collections/{collection}"}
    holds: {http: "GET /items/{collection}?aggregate[count]=*", when: .schema, covers: true,
      reply: &count '.data | if type == "array" then .[0] else . end | .count | tonumber'}
    mcp:
      list: {tool: collections, args: {action: read}}
      create: {tool: collections, args: {action: create, data: "{body}"}, batch: 100, ordered: true, send: *with_meta}
      update: {tool: collections, args: {action: update, data: "{body}"}, batch: 100}
      delete: {tool: collections, args: {action: delete, keys: ["{collection}"]}}
      holds: {tool: items, args: {action: read, collection: "{collection}", query: {limit: 1}}, when: .schema, covers: true}

  fields:
    id: [collection, field]
    ids: name
    outside: true
    stamp: {ledger: true, was: {in: meta.note}}
    born: meta.id
    filled: meta.sort
    system: .meta.system or .collection == "directus_migrations" or (.meta == null and (.collection | startswith("directus_")))
    part: .schema.is_primary_key
    refs:
      - {at: collection, to: collections, on_delete: cascade}
      - {at: [collection, meta.group], to: fields, soft: true}
    ignore: [meta.id, meta.collection, meta.field, schema.name, schema.table, schema.schema, schema.data_type, schema.comment,
      schema.is_generated, schema.generation_expression, schema.foreign_key_schema, schema.foreign_key_table, schema.foreign_key_column]
    whole: [meta.options, meta.display_options, meta.validation, schema.default_value]
    read: if .schema.has_auto_increment then del(.schema.default_value) else . end
    # Defaults read back respelt: "1.50" as 1.5, "[]" as [], and "now()" as CURRENT_TIMESTAMP.
    normalize: |
      if (.schema.default_value | type) != "string" then .
      elif .type | IN("decimal", "float", "integer", "bigInteger", "boolean", "json") then .schema.default_value |= (. as $text | try fromjson catch $text)
      elif .type | IN("timestamp", "dateTime") then .schema.default_value |= sub("^(now\\(\\)|current_timestamp)$"; "CURRENT_TIMESTAMP"; "i")
      else . end
    # Any change to the schema makes the column anew, with the type that Directus would choose. That rounds a "double precision" to a "real".
    fragile: |
      .type as $type | .schema // {data_type: "text"}
      | if .data_type | IN("character varying", "varchar") then .max_length > 0
        elif .data_type | IN("numeric", "decimal") then $type == "decimal" and .numeric_precision > 0
        else .data_type | IN("text", "int", "integer", "bigint", "real", "boolean", "json", "uuid", "date", "datetime") or (tostring | startswith("time")) end
      | if . then [] else ["schema"] end
    fixed: [schema.is_primary_key, schema.has_auto_increment]
    destructive: [type, schema.max_length, schema.numeric_precision, schema.numeric_scale]
    defaults: {meta.readonly: false, meta.hidden: false, meta.required: false, meta.width: full, meta.searchable: true,
      schema.is_nullable: true, schema.is_unique: false, schema.is_indexed: false, schema.is_primary_key: false, schema.has_auto_increment: false}
    list: {http: GET /fields}
    create: {http: "POST /fields/{collection}", send: *with_meta}
    # The server ignores a type without a schema, and refuses a schema without a type.
    update:
      http: PATCH /fields/{collection}/{field}
      send: 'if has("type") or has("schema") then ($current | {type, schema}) + . else . end'
    delete: {http: "DELETE /fields/{collection}/{field}"}
    holds: {http: "GET /items/{collection}?filter[{field}][_nnull]=true&aggregate[count]=*", when: .schema, reply: *count}
    mcp:
      list: {tool: fields, args: {action: read}}
      create: {tool: fields, args: {action: create, collection: "{collection}", data: ["{body}"]}, send: *with_meta}
      update:
        tool: fields
        args: {action: update, collection: "{collection}", data: ["{body}"]}
        send: '($current | {field, type}) + if has("type") then ($current | {schema}) + . else . end'
      delete: {tool: fields, args: {action: delete, collection: "{collection}", field: "{field}"}}
      holds: {tool: items, args: {action: read, collection: "{collection}", query: {limit: 1}}, when: .schema}

  relations:
    id: [collection, field]
    ids: name
    stamp: {ledger: true, was: {parent: fields}}
    system: .meta.system or (.meta == null and (.collection | startswith("directus_")))
    refs:
      - {at: [collection, field], to: fields, on_delete: cascade}
      - {at: collection, to: collections, on_delete: cascade}
      - {at: related_collection, to: collections, on_delete: block}
      - {at: [related_collection, meta.one_field], to: fields, takes: true, unchecked: true}
      - {at: meta.one_allowed_collections.*, to: collections, soft: true}
    ignore: [meta.id, meta.many_collection, meta.many_field, meta.one_collection, schema.table, schema.column, schema.constraint_name,
      schema.foreign_key_schema, schema.foreign_key_table, schema.foreign_key_column]
    fixed: related_collection
    defaults: {meta.one_deselect_action: nullify, schema.on_update: NO ACTION, schema.on_delete: NO ACTION}
    list: {http: GET /relations}
    create: {http: POST /relations}
    update: {http: "PATCH /relations/{collection}/{field}", full: true} # a partial body ends the server's process
    delete: {http: "DELETE /relations/{collection}/{field}"}
    mcp:
      list: {tool: relations, args: {action: read}}
      create: {tool: relations, args: {action: create, collection: "{collection}", field: "{field}", data: "{body}"}}
      update: {tool: relations, args: {action: update, collection: "{collection}", field: "{field}", data: "{body}"}, full: true}
      delete: {tool: relations, args: {action: delete, collection: "{collection}", field: "{field}"}}

  folders:
    id: id
    ids: uuid
    match: [parent, name]
    delete_last: true
    refs:
      - {at: parent, to: folders, on_delete: block, optional: true}
    # A relation to the folders adds a list of the rows that refer to each.
    read: '{id, name, parent}'
    list: {http: "GET /folders?limit=-1&offset={offset}&sort=id&meta=filter_count", total: .meta.filter_count}
    create: {http: POST /folders, batch: 500, ordered: true}
    update: {http: PATCH /folders, batch: 500}
    delete: {http: DELETE /folders, batch: 100}

  files:
    id: id
    ids: uuid
    delete_last: true
    upload: {field: file, name: filename_download, type: type, download: {http: "GET /assets/{id}"}}
    refs:
      - {at: folder, to: folders, optional: true}
    ignore: [storage, filename_disk, uploaded_by, uploaded_on, created_on, modified_by, modified_on, tus_id, tus_data]
    local: [filesize, width, height, duration]
    whole: metadata
    list: {http: "GET /files?limit=-1&offset={offset}&sort=id&meta=filter_count", total: .meta.filter_count}
    create: {http: POST /files}
    update: {http: "PATCH /files/{id}"}
    delete: {http: "DELETE /files/{id}"}
    # Any row may show a file, and nothing tells whether one does. So every file counts as data.
    holds: {http: "GET /files/{id}?fields=id"}

  # Rows come before the flows, which would otherwise run for each.
  items:
    rows:
      of: collections
      tables: |
        def by_table: . // [] | group_by(.collection) | map({key: .[0].collection, value: .}) | from_entries;
        def is_derived: .type == "alias" or (.meta.special // [] | any(test("^(user|role|date)-(created|updated)$")));
        def target: if startswith("directus_") | not then {table: .}
          elif IN("directus_files", "directus_folders", "directus_roles") then {kind: ltrimstr("directus_")} else {} end;
        (.fields | by_table) as $fields | (.relations | by_table) as $relations
        | [.collections[]? | select(.schema) | ($fields[.collection] // []) as $columns | {key: .collection, value: {
            key: (first($columns[] | select(.schema.is_primary_key) | .field) // "id"),
            single: (.meta.singleton == true),
            columns: [$columns[].field],
            derived: [$columns[] | select(is_derived) | .field],
            refs: [$relations[.collection][]? | select(.related_collection) | .field as $at
              | {$at, optional: all($columns[]; .field != $at or .schema.is_nullable != false)} + (.related_collection | target)]}}]
        | from_entries
      all: {http: "GET /items/{table}?limit=-1&offset={offset}&sort={key_column}"}
      single:
        list: {http: "GET /items/{table}", reply: '[.data]'}
        create: {http: "PATCH /items/{table}", send: .row}
        update: {http: "PATCH /items/{table}", send: &changed_columns '.row | with_entries(select(.value != $current.row[.key]))'}
    # The filter is {"KEY_COLUMN": {"_in": KEYS}}.
    list: {http: "GET /items/{table}?filter=%7B%22{key_column}%22:%7B%22_in%22:{keys}%7D%7D&limit=-1&offset={offset}&sort={key_column}&meta=filter_count",
      total: .meta.filter_count}
    create: {http: "POST /items/{table}", batch: 100, send: .row}
    update: {http: "PATCH /items/{table}/{key}", send: *changed_columns}

  dashboards:
    id: id
    ids: uuid
    match: name
    stamp: {ledger: true, was: {in: note}}
    children:
      - {at: panels, kind: panels, link: dashboard}
    ignore: [date_created, user_created, panels]
    defaults: {icon: dashboard}
    list: {http: "GET /dashboards?limit=-1&offset={offset}&sort=id&meta=filter_count", total: .meta.filter_count}
    create: {http: POST /dashboards, batch: 500}
    update: {http: PATCH /dashboards, batch: 500}
    delete: {http: DELETE /dashboards, batch: 100}

  panels:
    id: id
    ids: uuid
    match: [dashboard, name]
    stamp: {ledger: true, was: {in: note}}
    refs:
      - {at: dashboard, to: dashboards, on_delete: cascade}
      - {at: options.collection, to: collections, soft: true}
      - {at: [options.collection, options.**], to: fields, soft: true}
      - {at: [options.collection, options.filter.@], to: fields, soft: true}
      - {at: options.**, to: dashboards, soft: true}
      - {at: options.**, to: flows, soft: true}
    ignore: [date_created, user_created]
    whole: options
    defaults: {show_header: false}
    list: {http: "GET /panels?limit=-1&offset={offset}&sort=id&meta=filter_count", total: .meta.filter_count}
    create: {http: POST /panels, batch: 500}
    update: {http: PATCH /panels, batch: 500}
    delete: {http: DELETE /panels, batch: 100}

  flows:
    id: id
    ids: uuid
    match: name
    stamp: {ledger: true, was: {in: description}}
    refs:
      - {at: operation, to: operations, unchecked: true, optional: true}
      - {at: options.collections.*, to: collections, soft: true}
    children:
      - {at: operations, kind: operations, link: flow}
    ignore: [date_created, user_created, operations]
    whole: options
    unique: operation
    defaults: {status: active, accountability: all}
    list: {http: "GET /flows?limit=-1&offset={offset}&sort=id&meta=filter_count", total: .meta.filter_count}
    # After a batch, the server loads its flows before the batch is committed, and would run the old ones.
    create: {http: POST /flows, batch: 500, last_alone: true}
    update: {http: "PATCH /flows/{id}"}
    delete: {http: DELETE /flows, batch: 100}
    mcp:
      list: {tool: flows, args: {action: read, query: {limit: -1, offset: "{offset}", sort: [id]}}}
      create: {tool: flows, args: {action: create, data: "{body}"}}
      update: {tool: flows, args: {action: update, key: "{id}", data: "{body}"}}
      delete: {tool: flows, args: {action: delete, key: "{id}"}}

  operations:
    id: id
    ids: uuid
    match: [flow, key]
    stamp: {ledger: true, was: {at: options._packctl}}
    refs:
      - {at: flow, to: flows, on_delete: cascade}
      - {at: resolve, to: operations, on_delete: block, optional: true}
      - {at: reject, to: operations, on_delete: block, optional: true}
      - {at: options.collection, to: collections, soft: true}
      - {at: options.**, to: flows, soft: true}
      - {at: options.**, to: roles, soft: true}
    ignore: [date_created, user_created]
    whole: options
    suffixes: {options.code: js, options.body: md}
    assumed: [resolve, reject]
    unique: [resolve, reject]
    secret: |
      def literal: strings | select(contains("{{") | not);
      [path(.options | objects | (.secret | literal), (.url | strings | select(test("://[^/]*:[^/]*@|[?&][^=&]*(key|token|secret|sig)[^=&]*=[^{]"; "i"))),
        (.headers[]? | objects | select(.header | tostring | test("auth|key|token|secret|cookie"; "i")) | .value | literal))]
    list: {http: "GET /operations?limit=-1&offset={offset}&sort=id&meta=filter_count", total: .meta.filter_count}
    create: {http: POST /operations, batch: 500, ordered: true, last_alone: true}
    update: {http: "PATCH /operations/{id}"}
    delete: {http: DELETE /operations, batch: 100}
    mcp:
      list: {tool: operations, args: {action: read, query: {limit: -1, offset: "{offset}", sort: [id]}}}
      create: {tool: operations, args: {action: create, data: "{body}"}}
      update: {tool: operations, args: {action: update, key: "{id}", data: "{body}"}}
      delete: {tool: operations, args: {action: delete, key: "{id}"}}

  roles:
    id: id
    ids: uuid
    match: name
    stamp: {ledger: true, was: {in: description}}
    system: .description == "$t:admin_description"
    per_target: .description == "$t:admin_description"
    delete_last: true
    refs:
      - {at: parent, to: roles, optional: true}
    children:
      - {at: policies, kind: access, link: role}
    ignore: [children, policies, users]
    defaults: {icon: supervised_user_circle}
    list: {http: "GET /roles?limit=-1&offset={offset}&sort=id&meta=filter_count", total: .meta.filter_count}
    create: {http: POST /roles, batch: 500, ordered: true}
    update: {http: PATCH /roles, batch: 500}
    delete: {http: DELETE /roles, batch: 100}
    holds: {http: "GET /users?filter[role][_eq]={id}&limit=1&fields=id"}

  policies:
    id: id
    ids: uuid
    match: name
    stamp: {ledger: true, was: {in: description}}
    system: .description | IN("$t:admin_description", "$t:admin_policy_description", "$t:public_description")
    per_target: .description | IN("$t:admin_description", "$t:admin_policy_description")
    children:
      - {at: permissions, kind: permissions, link: policy}
    ignore: [permissions, users, roles]
    defaults: {icon: badge, enforce_tfa: false, admin_access: false, app_access: false}
    list: {http: "GET /policies?limit=-1&offset={offset}&sort=id&meta=filter_count", total: .meta.filter_count}
    create: {http: POST /policies, batch: 500}
    update: {http: PATCH /policies, batch: 500}
    delete: {http: DELETE /policies, batch: 100}

  access:
    id: id
    ids: server
    match: [role, user, policy]
    stamp: {ledger: true}
    personal: .user
    refs:
      - {at: role, to: roles, on_delete: cascade}
      - {at: policy, to: policies, on_delete: cascade}
    list: {http: "GET /access?limit=-1&offset={offset}&sort=id&meta=filter_count", total: .meta.filter_count}
    create: {http: POST /access, batch: 500}
    update: {http: PATCH /access, batch: 500}
    delete: {http: DELETE /access, batch: 100}

  permissions:
    id: id
    ids: server
    match: [policy, collection, action]
    stamp: {ledger: true}
    system: .system or .id == null
    refs:
      - {at: policy, to: policies, on_delete: cascade}
      - {at: collection, to: collections, on_delete: cascade}
      - {at: [collection, fields.*], to: fields, soft: true}
      - {at: [collection, permissions.@], to: fields, soft: true}
      - {at: [collection, validation.@], to: fields, soft: true}
      - {at: [collection, presets.@], to: fields, soft: true}
    whole: [permissions, validation, presets]
    # Each page ends with the app's own permissions, which have no id and must not move the offset.
    list: {http: "GET /permissions?limit=-1&offset={offset}&sort=id", reply: .data | map(select(.id))}
    create: {http: POST /permissions, batch: 500}
    update: {http: PATCH /permissions, batch: 500, full: true} # Directus 12 takes one without its fields for a custom rule
    delete: {http: DELETE /permissions, batch: 100}

  presets:
    id: id
    ids: server
    match: [collection, role, user, bookmark]
    stamp: {ledger: true, was: {at: layout_options._packctl}}
    personal: .user
    refs:
      - {at: collection, to: collections, on_delete: cascade}
      - {at: role, to: roles, on_delete: cascade}
      - {at: [collection, filter.@], to: fields, soft: true}
    whole: [layout_query, layout_options, filter]
    defaults: {layout: tabular, icon: bookmark, layout_options: null}
    list: {http: "GET /presets?limit=-1&offset={offset}&sort=id&meta=filter_count", total: .meta.filter_count}
    create: {http: POST /presets, batch: 500}
    update: {http: PATCH /presets, batch: 500}
    delete: {http: DELETE /presets, batch: 100}

  translations:
    id: id
    ids: uuid
    match: [language, key]
    fixed: [language, key] # the server refuses an update that has both
    list: {http: "GET /translations?filter[key][_nstarts_with]=PACKCTL_&limit=-1&offset={offset}&sort=id&meta=filter_count", total: .meta.filter_count}
    create: {http: POST /translations, batch: 500}
    update: {http: "PATCH /translations/{id}"}
    delete: {http: DELETE /translations, batch: 100}

  settings:
    single: true
    refs:
      - {at: project_logo, to: files, optional: true}
      - {at: public_foreground, to: files, optional: true}
      - {at: public_background, to: files, optional: true}
      - {at: public_favicon, to: files, optional: true}
      - {at: storage_default_folder, to: folders, optional: true}
      - {at: public_registration_role, to: roles, optional: true}
    whole: "*"
    ignore: [project_id, project_status, license_key, license_token]
    local: [project_owner, project_usage, org_name, product_updates, mcp_enabled, mcp_allow_deletes,
      ai_openai_allowed_models, ai_anthropic_allowed_models, ai_google_allowed_models]
    unreadable: [ai_openai_api_key, ai_anthropic_api_key, ai_google_api_key, ai_openai_compatible_api_key]
    secret: '["mapbox_key"] + [path(.ai_openai_compatible_headers[]?.value)]'
    suffixes: {custom_css: css}
    defaults: {project_name: Directus, project_color: "#6644FF", auth_login_attempts: 25, storage_asset_transform: all,
      default_language: en-US, default_appearance: auto, public_registration: false, public_registration_verify_email: true,
      mcp_enabled: false, mcp_allow_deletes: false, mcp_system_prompt_enabled: true, collaborative_editing_enabled: false,
      mcp_oauth_enabled: false, mcp_oauth_dcr_enabled: false, mcp_oauth_cimd_enabled: false, default_save_action: save-and-quit}
    list: {http: GET /settings}
    update: {http: PATCH /settings}

# Every tenancy has the public policy, with the same id, and an administrator's role and policy, with ids of its own.
# A map marks those as the platform's own, whatever the source calls them, so that they are not made a second time.
import:
  - name: a directus-template-cli template
    marks: fields.json
    reads: ["*.json", "content/*.json"]
    map: |
      def public: "abf8a154-5b1c-4a46-ac9c-7300570f4f17";
      def is_admin: .name == "Administrator" and .admin_access != false;
      def left($reason; $name; $count): {$reason, $name, $count};
      . as $files
      | ["collections", "fields", "relations", "folders", "files", "dashboards", "panels", "flows", "operations", "roles", "policies",
         "access", "permissions", "presets", "translations"] as $kinds
      | ([$kinds[] | {key: ., value: $files[. + ".json"]}] | from_entries) as $objects
      | [$objects.policies[]? | select(.id == public or is_admin) | "the policy " + .name] as $own
      | {
        objects: ($objects
          | .settings = [$files["settings.json"] // empty]
          | .files[]? |= (.file = {"$file": ("assets/" + .filename_disk)})
          | .roles[]? |= (if is_admin then .description = "$t:admin_description" else . end)
          | .policies[]? |= (if .id == public then .description = "$t:public_description"
              elif is_admin then .description = "$t:admin_description" else . end)
          | .items = [$files | to_entries[] | select(.key | test("^content/.*\\.json$"))
              | {collection: .key[8:-5], rows: (.value | if type == "array" then . else [.] end)}]),
        left_out: [
          (("users", "extensions") | left("what no pack can hold"; .; $files[. + ".json"] | length) | select(.count > 0)),
          (($own[], ($objects.roles[]? | select(is_admin) | "the role " + .name)) | left("what each tenancy has already, and keeps as it is"; .; 0)),
          ($files | keys - [$kinds[] + ".json", "settings.json", "users.json", "extensions.json"] | .[]
            | select(test("^(content|assets)/") | not) | left("files that directus-template-cli does not apply either"; .; 0))]}

  - name: a directus-sync dump
    marks: [snapshot/info.json, collections/flows.json]
    reads: ["collections/*.json", "snapshot/*.json", "snapshot/collections/*.json", "snapshot/fields/*/*.json", "snapshot/relations/*/*.json"]
    map: |
      def known_ids: {
        _sync_default_public_policy: "abf8a154-5b1c-4a46-ac9c-7300570f4f17",
        _sync_default_admin_role: "00000000-0000-4000-8000-000000000001",
        _sync_default_admin_policy: "00000000-0000-4000-8000-000000000002"};
      def own: {_sync_default_public_policy: "$t:public_description", _sync_default_admin_role: "$t:admin_description",
        _sync_default_admin_policy: "$t:admin_description"}[._syncId];
      def plain: (if own then .description = own else . end) | .id = ._syncId | del(._syncId)
        | map_values(if type == "string" then known_ids[.] // . else . end);
      . as $files
      | def below($folder): [$files | to_entries[] | select(.key | startswith("snapshot/" + $folder + "/")) | .value | values];
      ([to_entries[] | select(.key | test("^collections/[^/]*\\.json$")) | {key: .key[12:-5], value: (.value | map(plain))}] | from_entries) as $objects
      | ($files["snapshot/snapshot.json"] // {collections: below("collections"), fields: below("fields"), relations: below("relations")}) as $schema
      | {
        objects: ($objects + ($schema | {collections, fields, relations} | map_values(select(length > 0)
            | map(select(.collection != "directus_sync_id_map"))))
          | .permissions[]? |= del(.id) | .presets[]? |= del(.id)
          | .access = [.policies[]? | .id as $policy | .roles[]? | .role |= (known_ids[. // ""] // .) | .policy = $policy]
          | .policies[]? |= del(.roles)),
        left_out: [
          ($files["collections/roles.json", "collections/policies.json"][]? | select(own)
            | {reason: "what each tenancy has already, and keeps as it is", name: ._syncId | ltrimstr("_sync_")}),
          (($files["snapshot/info.json"] // $schema).systemFields[]? | {reason: "indexes on system fields", name: (.collection + "." + .field)}),
          ($files | to_entries[] | select(.value == null) | .key | sub("/.*"; "/") | {reason: "seeds and other files", name: .})]}

  - name: a schema snapshot
    map: |
      objects | (.data // .) | select(.collections and .fields and .relations) | {
        objects: {collections, fields, relations},
        left_out: [.systemFields[]? | {reason: "indexes on system fields", name: (.collection + "." + .field)}]}
