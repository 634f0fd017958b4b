package web

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"net/http"

	"go.yaml.in/yaml/v3"
)

//go:embed openapi.yaml
var baseDocument []byte

// document is the OpenAPI document, as a tree of JSON values.
type document struct{ root map[string]any }

// Describe merges an API's paths and components, in YAML, into /openapi.json. A fragment can refer to
// the components in this package's openapi.yaml. It panics if two fragments define one thing.
func (s *Server) Describe(fragment []byte) {
	var tree map[string]any
	if err := yaml.Unmarshal(fragment, &tree); err != nil {
		panic(fmt.Errorf("OpenAPI fragment: %w", err))
	}
	s.document.root = merge(s.document.root, tree, "#")
}

func merge(into, from map[string]any, path string) map[string]any {
	if into == nil {
		return from
	}
	for key, value := range from {
		held, _ := into[key].(map[string]any)
		switch added, isMap := value.(map[string]any); {
		case into[key] == nil:
			into[key] = value
		case held != nil && isMap:
			merge(held, added, path+"/"+key)
		default:
			panic(fmt.Errorf("two OpenAPI fragments define %s/%s", path, key))
		}
	}
	return into
}

func (d *document) serve(w http.ResponseWriter, _ *http.Request) error {
	body, err := json.MarshalIndent(d.root, "", "  ")
	if err == nil {
		Write(w, http.StatusOK, body)
	}
	return err
}
