package viewer

import (
	"context"
	"fmt"
	"html/template"
	"net/http"
	"path/filepath"
	"strconv"
	"sync"

	"toolfit/internal/model/price"
	"toolfit/internal/profile"
	"toolfit/internal/support/fingerprint"
)

// profiles keeps that of all logs and that of the latest one, each until its files change.
type profiles struct {
	prices *price.Table

	mu       sync.Mutex
	all, one keptProfile
}

type keptProfile struct {
	version string
	profile *profile.Profile
}

func (p *profiles) get(kept *keptProfile, version string, read func() (*profile.Profile, error)) (*profile.Profile, error) {
	p.mu.Lock()
	defer p.mu.Unlock()

	if kept.version != version {
		fresh, err := read()
		if err != nil {
			return nil, err
		}
		*kept = keptProfile{version: version, profile: fresh}
	}
	return kept.profile, nil
}

func (p *profiles) of(ctx context.Context, file logFile) (*profile.Profile, error) {
	return p.get(&p.one, file.path+file.version, func() (*profile.Profile, error) {
		return profile.Paths(ctx, []string{file.path}, profile.Options{Prices: p.prices})
	})
}

// checkNamedFiles returns an error if the user has named a file that can be shown neither as a run nor as a log.
func (s *Server) checkNamedFiles() error {
	runs, logs := s.shelf.look()
	for _, file := range logs {
		if file.path == file.under && len(s.shelf.paths) == 1 {
			if _, err := s.logs.of(context.Background(), file); err != nil {
				return err
			}
		}
	}

	if len(runs) == 1 && runs[0].Path == s.shelf.paths[0] {
		_, err := runs[0].now()
		return err
	}
	return nil
}

// idOfLog is that of its file, and its name if the file has several.
func idOfLog(path string) string {
	file, name := profile.SplitPath(path)
	if name == "" {
		return idOf(file)
	}
	return idOf(file) + "#" + name
}

func logLink(path string, place int) string {
	if place == 0 {
		return address("log", "id", idOfLog(path))
	}
	return address("log", "id", idOfLog(path), "at", fmt.Sprint(place)) + "#" + profile.StepID(place)
}

func (s *Server) overview(w http.ResponseWriter, r *http.Request) error {
	_, logs := s.shelf.look()
	var paths, versions []string
	for _, file := range logs {
		paths = append(paths, file.path)
		versions = append(versions, file.id+file.version)
	}

	all, err := s.logs.get(&s.logs.all, fingerprint.Of(versions), func() (*profile.Profile, error) {
		return profile.Found(r.Context(), paths, s.shelf.paths, profile.Options{Prices: s.logs.prices})
	})
	if err != nil {
		return err
	}
	if len(all.Files) == 1 {
		return s.showLog(w, r, idOfLog(all.Files[0].Path))
	}

	body, err := all.Page(logLink)
	if err != nil {
		return err
	}
	return s.render(w, frame{Title: "Logs", Crumbs: []link{{Label: "Logs"}}}, "part", body)
}

func (s *Server) log(w http.ResponseWriter, r *http.Request) error {
	return s.showLog(w, r, r.FormValue("id"))
}

func (s *Server) showLog(w http.ResponseWriter, r *http.Request, id string) error {
	file, err := s.shelf.log(id)
	if err != nil {
		return err
	}
	p, err := s.logs.of(r.Context(), file)
	if err != nil {
		return err
	}

	var data struct {
		Profile        template.HTML
		Steps          *profile.Steps
		Earlier, Later string
	}
	if data.Profile, err = p.Page(logLink); err != nil {
		return err
	}
	name := filepath.Base(file.path)
	around := frame{Title: name, Crumbs: []link{{Label: "Logs", URL: "logs"}, {Label: name}}}
	if len(p.Files) > 1 {
		return s.render(w, around, "part", data.Profile)
	}

	place, _ := strconv.Atoi(r.FormValue("at"))
	data.Steps, err = p.Steps(place, s.logs.prices, func(number int) string { return address("text", "log", id, "entry", fmt.Sprint(number)) })
	if err != nil {
		return err
	}

	pageAt := func(place int) string {
		if place == 0 {
			return ""
		}
		return address("log", "id", id, "at", fmt.Sprint(place)) + "#steps"
	}
	data.Earlier = pageAt(data.Steps.Earlier)
	data.Later = pageAt(data.Steps.Later)

	return s.render(w, around, "log", data)
}
