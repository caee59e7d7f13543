// Command images lists every broker that a backend can start: its install's name, its image and
// its path in the image.
package main

import (
	"fmt"
	"log"
	"slices"
	"strings"

	"mqbench/backends"
	"mqbench/backends/all"
	"mqbench/testcontainers"
)

func main() {
	var lines []string
	for _, backend := range all.Backends {
		for _, program := range programs(backend) {
			home, err := testcontainers.Home(program.Image)
			if err != nil {
				log.Fatal(err)
			}
			lines = append(lines, fmt.Sprintln(program.Install.Name, testcontainers.Reference(program.Image), home))
		}
	}
	slices.Sort(lines)
	fmt.Print(strings.Join(slices.Compact(lines), ""))
}

// programs tries each value of each option, for one may choose the broker.
func programs(backend backends.Backend) (found []backends.Program) {
	if backend.Program == nil {
		return nil
	}
	variants := []backends.Options{nil}
	for _, option := range backend.Options {
		for _, value := range option.Values {
			variants = append(variants, backends.Options{option.Name: value})
		}
	}
	for _, options := range variants {
		if target, _, err := backend.Resolve(backends.Target{Options: options}); err == nil {
			found = append(found, backend.Program(target))
		}
	}
	return found
}
