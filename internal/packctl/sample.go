package packctl

import (
	"crypto/rand"
	"net/http"

	"toolfit/internal/packctl/tenancy"
	"toolfit/internal/packctl/value"
)

// A Sample is an empty tenancy in memory, for the install experiment. Besides its
// APIs it has two routes for a request whose header ControlHeader holds ControlKey:
//
//	POST /control/build/RECIPE   generates a pack from the seed, and fills the tenancy as it is before the install
//	GET  /control/objects        returns all objects by kind
type Sample struct {
	Token      string
	ControlKey string

	api     http.Handler
	control *http.ServeMux
}

// ControlHeader carries a Sample's ControlKey.
const ControlHeader = "X-Control"

// NewSample returns a tenancy with a new token and key.
func NewSample(seed uint64) *Sample {
	memory := tenancy.New(rand.Text())
	s := &Sample{Token: memory.Token, ControlKey: rand.Text(), api: memory.Handler(), control: http.NewServeMux()}

	s.control.Handle("/", s.api)
	s.control.HandleFunc("GET /control/objects", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write(value.Encode(memory.Dump()))
	})
	s.control.HandleFunc("POST /control/build/{recipe}", func(w http.ResponseWriter, r *http.Request) {
		recipe, known := tenancy.Recipes[r.PathValue("recipe")]
		if !known {
			http.NotFound(w, r)
			return
		}

		recipe.Name = "solution"
		build := recipe.Build(seed)
		memory.Load(build.Before)
		_, _ = w.Write(value.Encode(value.Object{"pack": build.Pack, "files": build.Files(), "before": memory.Dump()}))
	})
	return s
}

func (s *Sample) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get(ControlHeader) == s.ControlKey {
		s.control.ServeHTTP(w, r)
	} else {
		s.api.ServeHTTP(w, r)
	}
}
