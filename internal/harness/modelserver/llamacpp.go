package modelserver

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"strconv"
	"time"

	"github.com/tidwall/gjson"
)

// askLlamaCpp returns llama-server's settings. It waits while that is loading its model.
func (a api) askLlamaCpp(ctx context.Context) (gjson.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, workTime)
	defer cancel()

	for {
		props, err := a.get(ctx, "/props")
		r, refused := errors.AsType[*refusal](err)
		if !refused || r.status != http.StatusServiceUnavailable || r.server != "llama.cpp" {
			return props, err
		}

		select {
		case <-time.After(250 * time.Millisecond):
		case <-ctx.Done():
		}
	}
}

func llamaCpp(a api, props gjson.Result, model string) (*Server, error) {
	if props.Get("chat_template_caps.supports_tools").Type == gjson.False {
		return nil, fmt.Errorf("the model would never see the tools: llama.cpp at %s drops them, since its chat template has no place for them; "+
			"start llama-server with --chat-template-file and a template that has, or use another model", a)
	}

	settings := props.Get("default_generation_settings")
	facts := Facts{
		Kind:     LlamaCpp,
		Version:  props.Get("build_info").Str,
		Local:    true,
		Window:   settings.Get("n_ctx").Int(),
		TextOnly: props.Get("modalities.vision").Type == gjson.False,
		Defaults: map[string]float64{},
	}
	if file := props.Get("model_path").Str; file != "" {
		facts.File = path.Base(file)
	}
	for _, name := range samplingNames {
		if value := settings.Get("params." + name); value.Exists() {
			// The server keeps 32 bits, and prints 0.8 as 0.800000011920929.
			facts.Defaults[name], _ = strconv.ParseFloat(strconv.FormatFloat(value.Num, 'g', -1, 32), 64)
		}
	}
	return &Server{Facts: facts, Model: model, Slots: int(props.Get("total_slots").Int()), api: a}, nil
}
