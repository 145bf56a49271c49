// Fission builds this package as a plugin, so it has no main function.
package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// Greet answers GET /greet?name=...
func Greet(w http.ResponseWriter, r *http.Request) {
	greet(w, cmp.Or(r.URL.Query().Get("name"), "world"))
}

// Welcome is the Job. Its response is the Job's result, and an error status fails the deploy.
func Welcome(w http.ResponseWriter, r *http.Request) {
	var payload struct {
		Names []string `json:"names"`
	}
	if err := json.NewDecoder(r.Body).Decode(&payload); err != nil {
		http.Error(w, "cannot read the payload: "+err.Error(), http.StatusBadRequest)
		return
	}
	greet(w, strings.Join(payload.Names, " and "))
}

func greet(w http.ResponseWriter, name string) {
	// Go would otherwise guess the type from a body that holds the caller's text.
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	fmt.Fprintf(w, "Hello, %s!", name)
}
