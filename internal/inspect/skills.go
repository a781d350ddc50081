package inspect

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"toolfit/internal/model/offer"
	"toolfit/internal/model/tokens"
	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/skillfile"
)

// A flaw is something that is wrong with a skill.
type flaw struct {
	kind   flawKind
	detail string
}

type flawKind uint8

const (
	danglingLink flawKind = iota
	misnamedFile
	unreadable
	notYAML
	undescribed
	missingFile
)

func readSkills(folders []*skillFolder, session Session) []*Skill {
	tokens.Count("so that the vocabulary is loaded")

	skills := []*Skill{}
	for _, folder := range folders {
		s := &Skill{Name: filepath.Base(folder.dir), Clients: folder.clients, Dir: folder.dir}
		if read, err := skillfile.Read(folder.dir); err == nil {
			s.measure(read, session)
		} else {
			s.unusable = true
			s.flaws = []flaw{whyUnreadable(folder.dir, err)}
		}
		skills = append(skills, s)
	}
	return skills
}

func whyUnreadable(dir string, err error) flaw {
	for _, path := range []string{dir, filepath.Join(dir, skillfile.Name)} {
		if target, err := os.Readlink(path); err == nil && !exists(path) {
			return flaw{kind: danglingLink, detail: target}
		}
	}
	if !exists(filepath.Join(dir, skillfile.Name)) {
		return flaw{kind: misnamedFile}
	}
	return flaw{kind: unreadable, detail: err.Error()}
}

func (s *Skill) measure(read *skillfile.Skill, session Session) {
	s.Name = read.Name
	s.Description = read.Description

	var listed int64
	if !read.ByHandOnly {
		listed = tokens.Count(offer.Skill(read.Name, read.Description))
	}
	s.Cost = session.cost(listed, listed)
	s.LoadedTokens = listed + tokens.Count(read.Body)
	s.LoadedDollars = session.cost(s.LoadedTokens, 0).Dollars

	if read.NotYAML {
		s.flaws = append(s.flaws, flaw{kind: notYAML})
	}
	if read.NoDescription {
		s.flaws = append(s.flaws, flaw{kind: undescribed})
	}
	if missing := missingFiles(read); missing != nil {
		s.flaws = append(s.flaws, flaw{kind: missingFile, detail: strings.Join(missing, ", ")})
	}
}

var (
	// codeInText is a block or a span, where a link is only an example.
	codeInText = lazyregexp.New("(?s)```.*?```|`[^`\n]*`")
	localLink  = lazyregexp.New(`\]\(((?:\./)?\w[\w./-]*\.(?:md|py|sh|js|ts|json|ya?ml|txt))(?:#[^)]*)?\)`)
)

// missingFiles returns those that a skill's text links to, and its folder lacks.
func missingFiles(s *skillfile.Skill) (missing []string) {
	for _, link := range localLink.FindAllStringSubmatch(codeInText.ReplaceAllString(s.Body, ""), -1) {
		if !exists(filepath.Join(s.Dir, link[1])) && !slices.Contains(missing, link[1]) {
			missing = append(missing, link[1])
		}
	}
	return missing
}
