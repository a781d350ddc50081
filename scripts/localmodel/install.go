package main

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"toolfit/internal/support/process"
	"toolfit/internal/support/tail"
	"toolfit/internal/support/textfile"
)

// chatML is a template for models whose turns start with <|im_start|>.
// It replaces the template of any such model unless --template gives another,
// since SmolLM2's own has no place for tools. Ollama learns from a template how
// to find the calls in a reply. Tool results get no tags, since SmolLM2 copies
// any tag that is put around them.
//
//go:embed chatml.tmpl
var chatML string

// sampling is what SmolLM2's makers use, and is given to every model. The limit on
// output ends a reply that runs in circles after a minute, and not after a quarter of an hour.
const sampling = `PARAMETER temperature 0.2
PARAMETER top_p 0.9
PARAMETER repeat_penalty 1
PARAMETER num_predict 512
`

// quantisation halves the memory and loses next to nothing. Fewer bits read no faster on a CPU.
const quantisation = "q8_0"

// install gives the server two models: the converted weights, which are kept
// from run to run, and on top of them the one to serve, with this run's settings.
func install(ctx context.Context, s *server, o options, from source) error {
	template, err := o.readTemplate()
	if err != nil {
		return err
	}

	weights := weightsName(from)
	if s.ollama(ctx, "show", weights) != nil {
		if err := convert(ctx, s, weights, from); err != nil {
			return err
		}
	}

	modelfile := fmt.Sprintf("FROM %s\nPARAMETER num_ctx %d\n%s", weights, o.window, sampling)
	if template == "" && s.speaksChatML(ctx, weights) {
		template = chatML
	}
	if template != "" {
		modelfile += `TEMPLATE """` + template + `"""` + "\n"
	}
	return create(ctx, s, from.name, modelfile)
}

// readTemplate returns "" if the user has named none.
func (o options) readTemplate() (string, error) {
	if o.template == "" {
		return "", nil
	}
	return textfile.Read(o.template, textfile.SourceLimit)
}

// speaksChatML asks for the template that Ollama has matched to the model's own.
func (s *server) speaksChatML(ctx context.Context, model string) bool {
	template := tail.New(textfile.SourceLimit)
	_, err := process.Run(ctx, s.command(template, "show", "--template", model))
	return err == nil && strings.Contains(template.String(), "<|im_start|>")
}

func convert(ctx context.Context, s *server, name string, from source) error {
	folder := from.folder
	if from.repository != "" {
		folder = filepath.Join(s.dir, "downloads", from.repository)
		hub := hub{
			url:      strings.TrimRight(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/"),
			token:    os.Getenv("HF_TOKEN"),
			progress: os.Stderr,
		}
		if err := hub.download(ctx, from.repository, folder); err != nil {
			return err
		}
	}

	fmt.Fprintln(os.Stderr, "Converting the model for Ollama. This is done once, and for a minute or two needs four times its size on disk.")
	modelfile := fmt.Sprintf("FROM \"%s\"\n", folder)
	if err := create(ctx, s, name, modelfile, "--quantize", quantisation); err != nil {
		return err
	}

	if from.repository != "" {
		if err := os.RemoveAll(folder); err != nil {
			return err
		}
	}
	return prune(sharedStore(s.dir))
}

func create(ctx context.Context, s *server, name, modelfile string, flags ...string) error {
	path := filepath.Join(s.store, "Modelfile")
	if err := os.WriteFile(path, []byte(modelfile), 0o600); err != nil {
		return err
	}
	return s.ollama(ctx, append([]string{"create", name, "--file", path}, flags...)...)
}
