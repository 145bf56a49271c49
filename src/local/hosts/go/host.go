// Serves one plugin under the contract of Fission's Go runtime. See ../protocol.ts.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"plugin"
)

const (
	socket          = "http.sock"
	readyDescriptor = 4
)

type specialization struct {
	Filepath     string
	FunctionName string
	EnvVersion   int
	Variables    map[string]string
}

func loadHandler(request specialization) (http.Handler, error) {
	file, name := request.Filepath, request.FunctionName
	if entries, _ := os.ReadDir(file); len(entries) > 0 {
		file = filepath.Join(file, entries[0].Name())
	}
	if request.EnvVersion == 1 {
		name = "Handler"
	}
	loaded, err := plugin.Open(file)
	if err != nil {
		return nil, err
	}
	symbol, err := loaded.Lookup(name)
	if err != nil {
		return nil, err
	}
	switch found := symbol.(type) {
	case func(http.ResponseWriter, *http.Request):
		return http.HandlerFunc(found), nil
	case func(context.Context, http.ResponseWriter, *http.Request):
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { found(r.Context(), w, r) }), nil
	case *http.HandlerFunc:
		return *found, nil
	case *http.Handler:
		return *found, nil
	}
	return nil, fmt.Errorf("%s is a %T, which is not an HTTP handler", name, symbol)
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	var request specialization
	if err := json.NewDecoder(os.Stdin).Decode(&request); err != nil {
		log.Fatal(err)
	}
	for name, value := range request.Variables {
		os.Setenv(name, value)
	}
	listener := must(net.Listen("unix", socket))
	refuse := func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "Not a generic container", http.StatusBadRequest)
	}
	routes := http.NewServeMux()
	routes.Handle("/", must(loadHandler(request)))
	routes.HandleFunc("/healthz", func(http.ResponseWriter, *http.Request) {})
	routes.HandleFunc("/specialize", refuse)
	routes.HandleFunc("/v2/specialize", refuse)
	must(os.NewFile(readyDescriptor, "ready").WriteString("\n"))
	log.Fatal(http.Serve(listener, routes))
}
