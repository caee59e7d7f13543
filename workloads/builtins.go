package workloads

import "embed"

//go:embed suites/*.yaml
var suiteFiles embed.FS

// builtinNames is the order in which they are listed.
var builtinNames = []string{
	"quick", "durability", "availability", "latency", "throughput", "scaling", "backlog", "fan-out", "jobs",
	"database-queue", "soak",
}

// Builtin is a suite that comes with the program.
type Builtin struct {
	Name, Description string
	// Source is the suite file, with its comments.
	Source string
}

// Builtins lists the built-in suites. They are part of the program, so a broken one panics.
func Builtins() []Builtin {
	var builtins []Builtin
	for _, name := range builtinNames {
		source, err := suiteFiles.ReadFile("suites/" + name + ".yaml")
		if err != nil {
			panic(err)
		}
		root, err := parse(name, source)
		if err != nil {
			panic(err)
		}
		builtins = append(builtins, Builtin{Name: name, Description: root.get("description").text, Source: string(source)})
	}
	return builtins
}
