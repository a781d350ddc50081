# One repository on Gitea 1.25. The token must be that of one of its administrators.
format: 2
name: gitea
base: /api/v1
headers:
  Authorization: token {token}
vars: [owner, repo]
reply: . // []
error: .message? // empty
parallel: 4

ledger:
  name: name
  text: data
  kind:
    id: name
    ids: name
    list: {http: "GET /repos/{var.owner}/{var.repo}/actions/variables?page={page}&limit=50", first_page: 1}
    create: {http: "POST /repos/{var.owner}/{var.repo}/actions/variables/{name}", send: &value '{value: .data, description: "What packctl owns here. Do not edit."}'}
    update: {http: "PUT /repos/{var.owner}/{var.repo}/actions/variables/{name}", send: *value}
    delete: {http: "DELETE /repos/{var.owner}/{var.repo}/actions/variables/{name}"}

omitted:
  collaborators: {http: "GET /repos/{var.owner}/{var.repo}/collaborators"}
  deploy keys: {http: "GET /repos/{var.owner}/{var.repo}/keys"}
  tag protections: {http: "GET /repos/{var.owner}/{var.repo}/tag_protections"}

kinds:
  labels:
    id: id
    ids: server
    match: name
    stamp: {ledger: true, was: {in: description}}
    ignore: url
    # "#AABBCC" and "abc" both read back as "aabbcc".
    normalize: if .color then .color |= (ltrimstr("#") | ascii_downcase | if length == 3 then explode | map(., .) | implode else . end) else . end
    defaults: {description: "", exclusive: false, is_archived: false}
    list: {http: "GET /repos/{var.owner}/{var.repo}/labels?page={page}&limit=50", first_page: 1, total: '$current["x-total-count"]'}
    create: {http: "POST /repos/{var.owner}/{var.repo}/labels"}
    update: {http: "PATCH /repos/{var.owner}/{var.repo}/labels/{id}", full: true} # or else an archived label is restored
    delete: {http: "DELETE /repos/{var.owner}/{var.repo}/labels/{id}"}
    # The filter splits a name at its commas, so such a label cannot be asked.
    holds: {http: "GET /repos/{var.owner}/{var.repo}/issues?state=all&labels={name}&limit=1", reply: 'length > 0 or ($current.name | contains(","))'}

  milestones:
    id: id
    ids: server
    match: title
    stamp: {ledger: true, was: {in: description}}
    ignore: [open_issues, closed_issues, created_at, updated_at, closed_at]
    # A create keeps the moment, and an update moves it to the end of its day. So only the day is compared.
    normalize: |
      if .due_on then .due_on |= (if .[11:19] == "23:59:59" then . else sub("\\.\\d+"; "") | strptime("%Y-%m-%dT%H:%M:%S%z") | mktime | todate end | .[:10]) else . end
    defaults: {description: "", state: open}
    list: {http: "GET /repos/{var.owner}/{var.repo}/milestones?state=all&page={page}&limit=50", first_page: 1, total: '$current["x-total-count"]'}
    create: {http: "POST /repos/{var.owner}/{var.repo}/milestones"}
    update:
      http: PATCH /repos/{var.owner}/{var.repo}/milestones/{id}
      send: |
        if .due_on and .due_on[11:19] != "23:59:59" then .due_on |= (sub("\\.\\d+"; "") | strptime("%Y-%m-%dT%H:%M:%S%z") | mktime | todate) else . end
    delete: {http: "DELETE /repos/{var.owner}/{var.repo}/milestones/{id}"}
    holds: {http: "GET /repos/{var.owner}/{var.repo}/milestones/{id}", reply: .open_issues + .closed_issues}

  hooks:
    id: id
    ids: server
    match: config.url
    stamp: {ledger: true}
    born: created_at
    ignore: [created_at, updated_at]
    unreadable: config.secret
    secret: '["authorization_header"]'
    fixed: [type, config.secret]
    # Events come back in any order, and two of them stand for several.
    normalize: |
      if .events then .events |= (map(., (select(. == "issues") | "issue_" + ("assign", "label", "milestone", "comment")),
        (select(. == "pull_request") | "pull_request_" + ("assign", "label", "milestone", "comment", "review", "review_request", "sync")))
        | map(sub("_only$"; "") | sub("^pull_request_review_(approved|rejected|comment)$"; "pull_request_review")) | unique) else . end
    defaults: {active: false, authorization_header: "", branch_filter: ""}
    list: {http: "GET /repos/{var.owner}/{var.repo}/hooks?page={page}&limit=50", first_page: 1, total: '$current["x-total-count"]'}
    create: {http: "POST /repos/{var.owner}/{var.repo}/hooks"}
    update: {http: "PATCH /repos/{var.owner}/{var.repo}/hooks/{id}", full: true} # or else events and the header are reset
    delete: {http: "DELETE /repos/{var.owner}/{var.repo}/hooks/{id}"}

  branch_protections:
    id: rule_name
    ids: name
    stamp: {ledger: true}
    born: created_at
    ignore: [branch_name, created_at, updated_at]
    normalize: map_values(if type == "array" then sort else . end)
    defaults: {enable_push: false, enable_push_whitelist: false, push_whitelist_deploy_keys: false, enable_force_push: false,
      enable_force_push_allowlist: false, force_push_allowlist_deploy_keys: false, enable_merge_whitelist: false, enable_status_check: false,
      required_approvals: 0, enable_approvals_whitelist: false, block_on_rejected_reviews: false, block_on_official_review_requests: false,
      block_on_outdated_branch: false, dismiss_stale_approvals: false, ignore_stale_approvals: false, require_signed_commits: false,
      protected_file_patterns: "", unprotected_file_patterns: "", block_admin_merge_override: false, status_check_contexts: [],
      push_whitelist_usernames: [], push_whitelist_teams: [], force_push_allowlist_usernames: [], force_push_allowlist_teams: [],
      merge_whitelist_usernames: [], merge_whitelist_teams: [], approvals_whitelist_username: [], approvals_whitelist_teams: []}
    list: {http: "GET /repos/{var.owner}/{var.repo}/branch_protections"}
    create: {http: "POST /repos/{var.owner}/{var.repo}/branch_protections"}
    update: {http: "PATCH /repos/{var.owner}/{var.repo}/branch_protections/{rule_name}", full: true}
    delete: {http: "DELETE /repos/{var.owner}/{var.repo}/branch_protections/{rule_name}"}
