package nats

import (
	_ "embed"
	"fmt"
	"path"
	"strconv"

	"github.com/nats-io/nats-server/v2/server"

	"mqbench/backends"
)

// systemUser may read the server's settings.
const systemUser = backends.User + "_system"

const nodeNameFormat = "node-%d"

//go:embed nats.conf
var configTemplate string

func program(t backends.Target) backends.Program {
	p := backends.Program{
		Install: backends.Install{Embedded: true, Name: "nats"},
		Image:   backends.Image{Name: "nats", Tag: server.VERSION + "-alpine", Home: "/usr/local"},
		Recipe:  func(site backends.Site) backends.Recipe { return recipe(t, site) },
	}
	if t.Nodes > 1 {
		p.Ports = []string{"cluster"}
	}
	return p
}

func recipe(t backends.Target, site backends.Site) backends.Recipe {
	syncInterval := "2m" // The server's default.
	if t.Durability == backends.Synced {
		syncInterval = "always"
	}
	config := path.Join(site.Config, "nats.conf")
	r := backends.Recipe{
		Files: map[string]string{"nats.conf": backends.Render(configTemplate, map[string]any{
			"Site": site, "Name": fmt.Sprintf(nodeNameFormat, site.Node), "User": backends.User, "SystemUser": systemUser,
			"SyncInterval": syncInterval, "MaxPayload": maxPayload(t),
			"MemoryStoreBytes": site.MemoryBytes / 2, "BufferBytes": site.MemoryBytes / 4,
		})},
		Env:     map[string]string{"GOMEMLIMIT": strconv.FormatInt(site.MemoryBytes/10*9, 10)},
		Command: []string{path.Join(site.Home, "bin", "nats-server"), "--config", config},
	}
	if site.Embedded {
		r.Command, r.Env[configVariable] = []string{site.Home}, config
	}
	return r
}
