// Package secret lets a job graph name a credential without containing it.
package secret

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"strings"
	"sync"
)

// Ref says where a worker finds a secret: "env:NAME" or "file:PATH". The empty Ref names nothing.
type Ref string

var inProcess sync.Map

// Local returns a Ref to value that resolves only in this process.
func Local(value string) Ref {
	if value == "" {
		return ""
	}
	key := rand.Text()
	inProcess.Store(key, value)
	return Ref("local:" + key)
}

// Resolve returns the secret that r names.
func (r Ref) Resolve(_ context.Context) (string, error) {
	kind, name, _ := strings.Cut(string(r), ":")
	switch kind {
	case "":
		return "", nil
	case "local":
		if value, ok := inProcess.Load(name); ok {
			return fmt.Sprint(value), nil
		}
		return "", fmt.Errorf("the launcher's credentials do not reach a separate worker process")
	case "env":
		if value := os.Getenv(name); value != "" {
			return value, nil
		}
		return "", fmt.Errorf("variable %s is not set on the worker", name)
	case "file":
		content, err := os.ReadFile(name)
		return strings.TrimSpace(string(content)), err
	}
	return "", fmt.Errorf("a secret reference starts with env: or file:")
}
