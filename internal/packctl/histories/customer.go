package histories

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"strings"

	"toolfit/internal/packctl/value"
)

// call makes a request past packctl, and returns the data in the reply.
func (h *history) call(method, path string, body any) any {
	var data []byte
	if body != nil {
		data = value.Encode(body)
	}
	request := httptest.NewRequest(method, path, bytes.NewReader(data))
	request.Header.Set("Authorization", "Bearer "+h.Token)
	request.Header.Set("Content-Type", "application/json")

	reply := httptest.NewRecorder()
	h.Server.ServeHTTP(reply, request)
	if reply.Code >= http.StatusMultipleChoices {
		h.Errorf("%s %s: %d %s", method, path, reply.Code, reply.Body)
	}
	parsed, _ := value.Parse(reply.Body.Bytes())
	return value.Path{"data"}.Get(parsed)
}

// list returns a kind's objects by name. A name has several only if something was created twice.
func (h *history) list(kind string) map[name][]value.Object {
	objects := map[name][]value.Object{}
	items, _ := h.call(http.MethodGet, "/"+kind, nil).([]any)
	for _, item := range items {
		object := item.(value.Object)
		key := value.Text(object["id"])
		if kind == presets {
			key = value.Text(object["collection"]) + "." + value.Text(object["bookmark"])
		}
		objects[name{kind, key}] = append(objects[name{kind, key}], object)
	}
	return objects
}

func (h *history) customerEdits(kind string) {
	objects := h.list(kind)
	if len(objects) == 0 {
		return
	}

	at := place{name: pick(h, sortedNames(objects)), field: pick(h, freeFields[kind])}
	h.customers[at] = h.newValue("c")
	if kind == presets && !h.certain[at.name] { // a run may have died before it noted the id, and then only the values showed whose it is
		h.adopted[at.name] = true
	}
	h.note("edit", at.name, at.field, h.customers[at])
	h.call(http.MethodPatch, "/"+kind+"/"+value.Text(objects[at.name][0]["id"]), value.Object{at.field: h.customers[at]})
}

func (h *history) customerAddsOrDeletes() {
	kind := pick(h, kinds)
	objects := h.list(kind)
	if len(objects) == 0 {
		return
	}
	chosen := pick(h, sortedNames(objects))

	if kind == dashboards && h.oneIn(2) {
		h.counter++
		panel := newPanel(uuid(100+h.counter), chosen.key)
		panel["note"] = h.newValue("c")
		h.customers[place{name{panels, value.Text(panel["id"])}, "note"}] = value.Text(panel["note"])
		h.note("own panel", panel)
		h.call(http.MethodPost, "/"+panels, panel)
		return
	}

	h.note("delete", chosen)
	for _, n := range h.withPanels(chosen) {
		h.giveUp(n)
		h.deleted[n] = h.certain[n]
		delete(h.certain, n)
	}
	h.call(http.MethodDelete, "/"+kind+"/"+value.Text(objects[chosen][0]["id"]), nil)
}

// withPanels returns a name and, for a dashboard, those of the panels that are on it or that a pack may put there.
func (h *history) withPanels(parent name) []name {
	names := []name{parent}
	all := h.list(panels)
	for n, object := range possibleObjects() {
		if n.kind == panels && all[n] == nil {
			all[n] = []value.Object{object}
		}
	}

	for n, objects := range all {
		if parent.kind == dashboards && objects[0]["dashboard"] == any(parent.key) {
			names = append(names, n)
		}
	}
	return names
}

// giveUp lets the customer's values in an object be lost.
func (h *history) giveUp(n name) {
	for at := range h.customers {
		if at.name == n {
			delete(h.customers, at)
		}
	}
}

// check fails unless all that the customer did is still so, and nothing is there twice.
func (h *history) check() map[name][]value.Object {
	all := map[name][]value.Object{}
	for _, kind := range kinds {
		for n, objects := range h.list(kind) {
			all[n] = objects
			if len(objects) > 1 {
				h.failf("%s is there twice", n)
			}
			if h.deleted[n] {
				h.failf("%s was deleted, and has come back without a decision", n)
			}
		}
	}

	for at, wanted := range h.customers {
		if all[at.name] == nil || all[at.name][0][at.field] != any(wanted) {
			h.failf("the customer's value %s in %s of %s is lost: %v", wanted, at.field, at.name, all[at.name])
		}
	}
	return all
}

// checkAsThePackHasIt fails unless each object has the pack's values, and none that only an earlier version had.
func (h *history) checkAsThePackHasIt() {
	all := h.check()
	for n, wanted := range h.pack {
		if all[n] == nil {
			h.failf("%s is missing", n)
		}

		for _, field := range freeFields[n.kind] {
			now := all[n][0][field]
			differs := wanted[field] != nil && now != wanted[field]
			leftOver := wanted[field] == nil && strings.HasPrefix(value.Text(now), "p") && !h.adopted[n]
			if differs || leftOver {
				h.failf("%s of %s is %v, and the pack has %v", field, n, now, wanted[field])
			}
		}
	}
}

// clear deletes what an uninstall has left, which must be only what was not the pack's.
func (h *history) clear() {
	for _, kind := range []string{panels, dashboards, presets} {
		for n, objects := range h.list(kind) {
			if possibleObjects()[n] != nil && !h.adopted[n] {
				h.failf("the uninstall has left %s", n)
			}
			h.call(http.MethodDelete, "/"+kind+"/"+value.Text(objects[0]["id"]), nil)
		}
	}

	if texts := h.list("translations"); len(texts) > 0 {
		h.failf("the uninstall has left %v", texts)
	}
}
