package tenancy

import (
	"maps"
	"strings"

	"toolfit/internal/packctl/value"
)

// A Recipe says how many objects of each kind a generated pack has.
type Recipe struct {
	Name       string
	Lookups    int
	Fields     int
	Forms      int
	Workspaces int
	Insights   int
	Views      int
	Dashboards int
	Rules      int
	Flows      []int // the bytes of each
}

// Recipes are the packs of the install experiment: 36, 460 and 415 objects.
var Recipes = map[string]Recipe{
	"small": {
		Name:       "small",
		Lookups:    2,
		Fields:     14,
		Forms:      2,
		Workspaces: 1,
		Insights:   9,
		Views:      3,
		Dashboards: 2,
		Rules:      1,
		Flows:      []int{1500, 3000},
	},
	"reporting": {
		Name:       "reporting",
		Lookups:    14,
		Fields:     170,
		Forms:      12,
		Workspaces: 4,
		Insights:   179,
		Views:      41,
		Dashboards: 20,
		Rules:      8,
		Flows:      []int{900, 900, 1200, 1200, 1500, 1500, 1500, 2000, 2000, 2500, 3000, 4000},
	},
	"credit-risk": {
		Name:       "credit-risk",
		Lookups:    22,
		Fields:     214,
		Forms:      18,
		Workspaces: 3,
		Insights:   92,
		Views:      30,
		Dashboards: 12,
		Rules:      10,
		Flows:      []int{2000, 2000, 3000, 3000, 4000, 5000, 6000, 8000, 12000, 18000, 24000, 36000, 48000, 89000},
	},
}

// A Build is a generated pack, and the tenancy that it is to be installed in.
type Build struct {
	Name string  `json:"name"`
	Pack Objects `json:"pack"`
	// Before has some objects that are nothing to do with the pack, some that
	// are as the pack has them, and some of the pack's with other values.
	Before Objects `json:"before"`
}

// Build generates the same pack and tenancy for the same seed.
func (r Recipe) Build(seed uint64) Build {
	pack := generate(r, seed)
	return Build{Name: r.Name, Pack: pack, Before: beforeInstall(pack)}
}

// beforeInstall returns the objects of Build.Before.
func beforeInstall(pack Objects) Objects {
	before := unrelatedObjects()
	before["lookups"] = []value.Object{pack["lookups"][0]}

	// Two of the pack's fields are there as it has them, and two with other values.
	fields := pack["fields"]
	before["fields"] = append(before["fields"],
		maps.Clone(fields[0]), maps.Clone(fields[1]), outdated(fields[2]), outdated(fields[3]))
	return before
}

// unrelatedObjects returns objects that are the tenancy's own, which an install must leave alone.
func unrelatedObjects() Objects {
	return Objects{
		"fields": {{"id": "own_notes", "name": "Notes", "type": "text", "label": "Notes", "required": false}},
		"forms": {{
			"id":       "own_contact",
			"name":     "Contact",
			"sections": []any{value.Object{"title": "Contact", "fields": []any{"own_notes"}}},
		}},
		"workspaces": {{"id": "own_support", "name": "Support", "forms": []any{"own_contact"}}},
		"views": {{
			"id":        "own_tickets",
			"name":      "Open tickets",
			"workspace": "own_support",
			"columns":   []any{"own_notes"},
			"page_size": 25,
		}},
	}
}

// outdated returns a copy of a field with other values.
func outdated(field value.Object) value.Object {
	required, _ := field["required"].(bool)

	old := maps.Clone(field)
	old["label"] = "Old " + strings.ToLower(value.Text(field["label"]))
	old["required"] = !required
	return old
}

// Files returns the pack's files by name. Each object has a line, and each flow a file with a line for each node.
func (b Build) Files() map[string]string {
	files := map[string]string{"pack.yaml": "name: " + b.Name + "\nversion: 1.0.0\nplatform: sample\n"}
	for kind, objects := range b.Pack {
		if kind != "flows" {
			files[kind+".json"] = listFile(objects)
			continue
		}
		for _, flow := range objects {
			files["flows/"+value.Text(flow["id"])+".json"] = flowFile(flow)
		}
	}
	return files
}

func listFile(objects []value.Object) string {
	var lines []string
	for _, object := range objects {
		lines = append(lines, string(value.Encode(object)))
	}
	return "[\n" + strings.Join(lines, ",\n") + "\n]\n"
}

func flowFile(flow value.Object) string {
	return strings.ReplaceAll(string(value.Encode(flow)), "},{", "},\n{") + "\n"
}
