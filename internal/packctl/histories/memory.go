package histories

import (
	_ "embed"
	"io"
	"maps"
	"net/http"
	"strings"
	"sync"

	"toolfit/internal/packctl/value"
)

//go:embed platform.yaml
var memoryPlatform string

// InMemory returns a stage whose server answers as Directus does, for the few kinds that histories use.
func InMemory() Stage {
	return Stage{Server: &memory{objects: map[string]map[string]value.Object{}}, PlatformFile: memoryPlatform}
}

type memory struct {
	mu      sync.Mutex
	objects map[string]map[string]value.Object // by kind and id
	lastID  int
}

// serverDefaults are what the server gives a new object.
var serverDefaults = map[string]value.Object{
	dashboards: {"icon": "dashboard", "note": nil, "color": nil},
	panels:     {"icon": nil, "note": nil, "color": nil},
	presets:    {"icon": "bookmark", "search": nil, "color": nil, "layout": "tabular"},
}

func (m *memory) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()

	kind, id, _ := strings.Cut(r.URL.Path[1:], "/")
	if m.objects[kind] == nil {
		m.objects[kind] = map[string]value.Object{}
	}
	data, _ := io.ReadAll(r.Body)
	body, _ := value.Parse(data)
	items, isBatch := body.([]any)
	if !isBatch {
		items = []any{body}
	}

	result, ok := m.do(r.Method, kind, id, items)
	if !ok {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	var reply any = result
	if !isBatch && r.Method != http.MethodGet && len(result) == 1 {
		reply = result[0]
	}
	_, _ = w.Write(value.Encode(value.Object{"data": reply}))
}

func (m *memory) do(method, kind, id string, items []any) (result []any, ok bool) {
	result = []any{}
	if method == http.MethodGet {
		for _, id := range value.SortedKeys(m.objects[kind]) {
			result = append(result, m.objects[kind][id])
		}
		return result, true
	}

	for _, item := range items {
		fields, _ := item.(value.Object)
		if method == http.MethodPost && !m.mayCreate(kind, fields) {
			return nil, false
		}
	}

	for _, item := range items {
		fields, _ := item.(value.Object)
		switch method {
		case http.MethodPost:
			result = append(result, m.create(kind, fields))
		case http.MethodPatch:
			object := m.objects[kind][id+value.Text(fields["id"])]
			if object != nil { // Directus takes the update of what is not there, too
				maps.Copy(object, fields)
				result = append(result, object)
			}
		case http.MethodDelete:
			m.remove(kind, id+value.Text(item))
		}
	}
	return result, true
}

func (m *memory) mayCreate(kind string, fields value.Object) bool {
	hasDashboard := m.objects[dashboards][value.Text(fields["dashboard"])] != nil
	return m.objects[kind][value.Text(fields["id"])] == nil && (kind != panels || hasDashboard)
}

func (m *memory) create(kind string, fields value.Object) value.Object {
	m.lastID++
	object := value.Object{"id": m.lastID}
	maps.Copy(object, serverDefaults[kind])
	maps.Copy(object, fields)
	m.objects[kind][value.Text(object["id"])] = object
	return object
}

func (m *memory) remove(kind, id string) {
	delete(m.objects[kind], id)
	if kind == dashboards {
		maps.DeleteFunc(m.objects[panels], func(_ string, panel value.Object) bool { return panel["dashboard"] == any(id) })
	}
}
