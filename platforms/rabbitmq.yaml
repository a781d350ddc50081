# RabbitMQ's management API. The user must have the tag administrator.
format: 2
name: rabbitmq
base: /api
headers:
  Authorization: Bearer {token} # for OAuth 2; a target with user and password sends those instead
error: 'objects | select(.error) | .reason // .error'
parallel: 4

ledger:
  name: name
  text: value
  max: 1000000
  kind:
    id: name
    ids: name
    list: {http: GET /global-parameters}
    create: {http: "PUT /global-parameters/{name}"}
    update: {http: "PUT /global-parameters/{name}"}
    delete: {http: "DELETE /global-parameters/{name}"}

omitted:
  limits of users: {http: GET /user-limits}

# Lists come with statistics, so read picks the fields that can be set. A PUT takes the whole object.
kinds:
  vhosts:
    id: name
    ids: name
    outside: true
    system: .name == "/"
    read: '{name, description, tags, default_queue_type, tracing}'
    normalize: if .default_queue_type == "undefined" then .default_queue_type = "classic" else . end
    defaults: {description: "", tags: [], default_queue_type: classic, tracing: false}
    list: {http: "GET /vhosts?disable_stats=true"}
    create: {http: "PUT /vhosts/{name}"}
    update: {http: "PUT /vhosts/{name}", full: true}
    delete: {http: "DELETE /vhosts/{name}"}

  users:
    id: name
    ids: name
    outside: true
    read: '{name, tags, password_hash, hashing_algorithm}'
    unreadable: password
    secret: '["password_hash"]'
    local: [password_hash, hashing_algorithm]
    defaults: {tags: []}
    list: {http: GET /users}
    create: {http: "PUT /users/{name}", send: '{tags: []} + .'}
    # A PUT with neither a password nor its hash would take the user's password away.
    update:
      http: PUT /users/{name}
      send: '($current | {tags, password_hash, hashing_algorithm}) + . | if .password then {tags, password} else . end'
    delete: {http: "DELETE /users/{name}"}

  permissions:
    id: [vhost, user]
    ids: name
    refs: &of_a_user
      - {at: vhost, to: vhosts, on_delete: cascade}
      - {at: user, to: users, on_delete: cascade}
    part: '[.configure, .write, .read] == [".*", ".*", ".*"]' # whoever creates a virtual host is given all rights in it
    list: {http: GET /permissions}
    create: {http: "PUT /permissions/{vhost}/{user}"}
    update: {http: "PUT /permissions/{vhost}/{user}", full: true}
    delete: {http: "DELETE /permissions/{vhost}/{user}"}

  topic_permissions:
    id: [vhost, user, exchange]
    ids: name
    refs: *of_a_user
    list: {http: GET /topic-permissions}
    create: {http: "PUT /topic-permissions/{vhost}/{user}"}
    update: {http: "PUT /topic-permissions/{vhost}/{user}", full: true}
    delete: {http: "DELETE /topic-permissions/{vhost}/{user}/{exchange}"}

  exchanges:
    id: [vhost, name]
    ids: name
    outside: true
    refs: &in_a_vhost
      - {at: vhost, to: vhosts, on_delete: cascade}
    system: &built_in .name == "" or (.name | startswith("amq."))
    part: *built_in
    read: '{vhost, name, type, durable, auto_delete, internal, arguments}'
    whole: arguments
    fixed: [type, durable, auto_delete, internal, arguments]
    defaults: {durable: true, auto_delete: false, internal: false, arguments: {}}
    list: {http: "GET /exchanges?disable_stats=true"}
    create: {http: "PUT /exchanges/{vhost}/{name}"}
    delete: {http: "DELETE /exchanges/{vhost}/{name}"}

  queues:
    id: [vhost, name]
    ids: name
    outside: true
    refs: *in_a_vhost
    personal: .exclusive
    read: '{vhost, name, durable, auto_delete, exclusive, arguments}'
    # The server adds a queue's type to its arguments.
    normalize: 'if .arguments["x-queue-type"] == "classic" then del(.arguments["x-queue-type"]) else . end'
    whole: arguments
    fixed: [durable, auto_delete, arguments]
    defaults: {durable: true, auto_delete: false, exclusive: false, arguments: {}}
    list: {http: "GET /queues?disable_stats=true"}
    create: {http: "PUT /queues/{vhost}/{name}", send: '{durable: true} + .'}
    delete: {http: "DELETE /queues/{vhost}/{name}"}
    # Only a classic queue tells how many messages it has now. The others' counts are seconds old.
    holds: {http: "GET /queues/{vhost}/{name}?disable_stats=true&enable_queue_totals=true", reply: '.type != "classic" or .messages != 0'}

  # A binding has no name. The server makes a key of its routing key and arguments, by which it is deleted.
  bindings: &binding
    id: id
    ids: server
    match: [vhost, source, destination, routing_key, arguments]
    refs:
      - {at: [vhost, source], to: exchanges, on_delete: cascade}
      - {at: [vhost, destination], to: queues, on_delete: cascade}
    read: '.id = ([.vhost, .source, .destination, .properties_key] | tojson) | del(.destination_type)'
    normalize: '.routing_key //= "" | .arguments //= {}'
    whole: arguments
    local: properties_key
    fixed: [vhost, source, destination, routing_key, arguments]
    defaults: {routing_key: "", arguments: {}}
    list: {http: GET /bindings, reply: 'map(select(.destination_type == "queue" and .source != ""))'}
    create: {http: "POST /bindings/{vhost}/e/{source}/q/{destination}"}
    delete: {http: "DELETE /bindings/{vhost}/e/{source}/q/{destination}/{properties_key}"}

  exchange_bindings:
    <<: *binding
    refs:
      - {at: [vhost, source], to: exchanges, on_delete: cascade}
      - {at: [vhost, destination], to: exchanges, on_delete: cascade}
    list: {http: GET /bindings, reply: 'map(select(.destination_type == "exchange"))'}
    create: {http: "POST /bindings/{vhost}/e/{source}/e/{destination}"}
    delete: {http: "DELETE /bindings/{vhost}/e/{source}/e/{destination}/{properties_key}"}

  policies: &policy
    id: [vhost, name]
    ids: name
    refs: *in_a_vhost
    defaults: {priority: 0, apply-to: all}
    whole: definition
    list: {http: GET /policies}
    create: {http: "PUT /policies/{vhost}/{name}"}
    update: {http: "PUT /policies/{vhost}/{name}", full: true}
    delete: {http: "DELETE /policies/{vhost}/{name}"}

  operator_policies:
    <<: *policy
    list: {http: GET /operator-policies}
    create: {http: "PUT /operator-policies/{vhost}/{name}"}
    update: {http: "PUT /operator-policies/{vhost}/{name}", full: true}
    delete: {http: "DELETE /operator-policies/{vhost}/{name}"}

  # Shovels, federation upstreams, and the limits of a virtual host.
  parameters:
    id: [component, vhost, name]
    ids: name
    refs: *in_a_vhost
    whole: value
    secret: '[path(.value | .. | strings | select(test("://[^/]*:[^/]*@")))]'
    list: {http: GET /parameters}
    create: {http: "PUT /parameters/{component}/{vhost}/{name}"}
    update: {http: "PUT /parameters/{component}/{vhost}/{name}", full: true}
    delete: {http: "DELETE /parameters/{component}/{vhost}/{name}"}
