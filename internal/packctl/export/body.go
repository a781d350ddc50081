package export

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"toolfit/internal/packctl/pack"
	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/target"
	"toolfit/internal/packctl/value"
	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/redact"
)

// The variable that stands for the target's own token, wherever an object holds it.
const (
	tokenVar = "api_token"
	tokenUse = "${var." + tokenVar + "}"
)

// packBody returns an object as a pack has it.
func (r *renderer) packBody(o *target.Object) (value.Object, error) {
	body := r.selection.cleared[o].Remove(r.withPackKeys(o))
	if o.Kind.Rows != nil {
		body = r.rowValues(o, body)
	} else {
		body = r.withoutServerID(o, tidy(o, r.withoutLocal(o, body)))
	}

	body = pack.EscapeFileKeys(body).(value.Object)
	body = value.Map(body, nil, r.escapeAndHideToken).(value.Object)
	body = r.hideSecrets(o, body)
	return r.withContent(o, r.withTextsInFiles(o, body))
}

// rowValues returns a row without the columns that the server fills in. Its nulls stay, or else a column's default would take their place.
func (r *renderer) rowValues(o *target.Object, body value.Object) value.Object {
	values, _ := body[platform.RowValues].(value.Object)
	_, table := r.inventory.tableOf(o)

	for _, path := range r.selection.cleared[o] {
		values = path[1:].Set(values, nil)
	}
	for _, column := range table.Derived {
		if _, isList := values[column].([]any); (value.Path{column}).Exists(values) && !isList { // a list only mirrors other rows
			r.omissions.name("columns that the server fills in anew", column)
		}
		values = value.Paths{{column}}.Remove(values)
	}
	return values
}

// withoutLocal leaves out what is true only of the tenancy that the object is from.
func (r *renderer) withoutLocal(o *target.Object, body value.Object) value.Object {
	k := o.Kind
	for _, path := range k.Paths.Local {
		if !k.IsDefault(path, path.Get(body)) && path.Get(body) != nil {
			r.omissions.name("fields that are each tenancy's own", placeOf(o, path))
		}
	}

	if k.Single {
		body = k.Paths.ID.Remove(body)
	}
	return k.Paths.Local.Remove(body)
}

// tidy leaves out the values that are defaults, and sorts the lists whose order means nothing.
func tidy(o *target.Object, body value.Object) value.Object {
	for _, unit := range value.Units(body, o.Kind.Paths.Whole) {
		if isDefault(o.Kind, unit) {
			body = value.Paths{unit.Path}.Remove(body)
			continue
		}

		list, isList := unit.Value.([]any)
		normal := unit.Path.Get(o.Normal)
		if isList && onlyReordered(list, normal) {
			body = unit.Path.Set(body, normal)
		}
	}
	return body
}

func isDefault(k *platform.Kind, unit value.Unit) bool {
	if slices.Contains(k.Filled, unit.Path.String()) {
		return false
	}

	fallback := k.Default(unit.Path)
	if value.Equal(unit.Value, fallback) {
		return true
	}

	// Null, [] and {} count as the same where the default is one of them, and in the field that held the stamp.
	bothEmpty := value.Plain(unit.Value) == nil && value.Plain(fallback) == nil
	return bothEmpty && (fallback != nil || unit.Path.Covers(k.Paths.Stamp))
}

// onlyReordered reports whether normalising does no more to a list than to sort it and drop repeats.
func onlyReordered(list []any, normal any) bool {
	normalList, _ := normal.([]any)
	return len(list) > 1 && maps.Equal(itemSet(list), itemSet(normalList))
}

func itemSet(list []any) map[string]bool {
	set := map[string]bool{}
	for _, item := range list {
		set[value.Canonical(item)] = true
	}
	return set
}

// withoutServerID removes an id that the server chose. The object's key
// takes its place, unless the fields by which it is matched give that key.
func (r *renderer) withoutServerID(o *target.Object, body value.Object) value.Object {
	k := o.Kind
	if k.IDs != platform.ByServer {
		return body
	}

	body = k.Paths.ID.Remove(body)
	if r.keys[o] != pack.MatchKey(k, body) {
		body = k.Paths.ID[0].Set(body, r.keys[o])
	}
	return body
}

// escapeAndHideToken escapes what a pack would take for a variable, and puts one in place of the target's token.
func (r *renderer) escapeAndHideToken(_ value.Path, leaf any) any {
	text, ok := leaf.(string)
	if !ok {
		return leaf
	}
	text = pack.Escape(text)

	token := r.token
	if len(token) < redact.MinLength || !strings.Contains(text, token) {
		return text
	}
	r.secretVars[tokenVar] = pack.Var{Secret: true, Description: "a token for the tenancy itself"}
	return strings.ReplaceAll(text, token, tokenUse)
}

// onlyToken matches a secret that is the target's token and no more, but for a word such as "Bearer".
var onlyToken = lazyregexp.New(`^([A-Za-z]{1,6} )?` + regexp.QuoteMeta(tokenUse) + `$`)

// hideSecrets puts a new variable in place of each secret that the platform file knows of.
func (r *renderer) hideSecrets(o *target.Object, body value.Object) value.Object {
	for _, path := range o.Secret {
		secret := path.Get(body)
		if secret == nil || onlyToken.MatchString(value.Text(secret)) {
			continue
		}

		name := slug(o.Kind.Name+" "+r.stems[o], "_") + "_" + slug(path.String(), "_")
		for r.secretVars[name].Secret { // the name is taken
			name += "_"
		}
		v := pack.Var{Secret: true, Description: fmt.Sprintf("%s of %s/%s", path, o.Kind.Name, r.keys[o])}
		if r.fromFiles { // they have the value in the open already, and it is often only a placeholder
			v.Default = new(value.Text(path.Get(o.Body)))
		}
		r.secretVars[name] = v
		body = path.Set(body, "${var."+name+"}")
	}
	return body
}
