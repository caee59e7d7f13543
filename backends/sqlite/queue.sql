{{/*
Times are Unix nanoseconds. An unleased row's time takes eight bytes too, so that a claim changes
the row in place. Without AUTOINCREMENT ids would be reused, and a late acknowledgement could
delete another message.
*/}}
{{define "unleased"}}-1000000000000000000{{end}}

{{define "create"}}
create table if not exists {{.Table}} (
  id integer primary key autoincrement,
  leased_until integer not null default {{template "unleased"}},
  {{if .Expiry}}expires_at integer not null,{{end}}
  {{if .Shared}}subscription integer not null,{{end}}
  {{if .Priorities}}priority integer not null,{{end}}
  {{if .MaxDeliveries}}refusals integer not null default 0,{{end}}
  headers text,
  body blob not null
);
{{if and .Shared .Priorities}}
create index if not exists {{.Table "_next"}} on {{.Table}} (subscription, priority desc);
{{else if .Shared}}
create index if not exists {{.Table "_next"}} on {{.Table}} (subscription);
{{else if .Priorities}}
create index if not exists {{.Table "_next"}} on {{.Table}} (priority desc);
{{end}}
{{if .Retain}}create table if not exists {{.Table "_kept"}} as select * from {{.Table}} where false;{{end}}
{{if .Deduplicate}}create table if not exists {{.Table "_seen"}} (key text primary key) without rowid;{{end}}
{{end}}

{{define "remove"}}
drop table if exists {{.Table}};
{{if .Retain}}drop table if exists {{.Table "_kept"}};{{end}}
{{if .Deduplicate}}drop table if exists {{.Table "_seen"}};{{end}}
{{end}}

{{define "mine"}}{{if .Shared}}subscription = {{.Subscription}} and {{end}}{{end}}

{{/* Lists of ids are JSON arrays. */}}
{{define "listed"}}id in (select value from json_each(?1)){{end}}

{{define "remember"}}insert into {{.Table "_seen"}} values (?1) on conflict do nothing{{end}}

{{/* Takes a body, headers, a priority, a route and the time. */}}
{{define "insert"}}
{{if .Shared}}with {{.Bindings}}{{end}}
insert into {{.Table}} (body, headers
  {{if .Priorities}}, priority{{end}}{{if .Expiry}}, expires_at{{end}}{{if .Shared}}, subscription{{end}})
select ?1, ?2{{if .Priorities}}, ?3{{end}}{{if .Expiry}}, ?5 + {{.Expiry.Nanoseconds}}{{end}}
{{if .Shared}}, subscription from bindings{{end}}
{{if .Routed}}where {{.Matches "?4"}}{{end}}
{{end}}

{{/* Takes the most rows and the time. A bare parameter as the limit would be planned anew each time. */}}
{{define "next"}}
select id, body, headers from {{.Table}}
where {{template "mine" .}}leased_until <= ?2{{if .Expires}} and expires_at > ?2{{end}}
order by {{if .Priorities}}priority desc, {{end}}id limit ?1 + 0
{{end}}

{{define "lease"}}update {{.Table}} set leased_until = ?2 + {{.Lease.Nanoseconds}} where {{template "listed"}}{{end}}

{{define "keep"}}insert into {{.Table "_kept"}} select * from {{.Table}} where {{template "listed"}}{{end}}

{{define "ack"}}delete from {{.Table}} where {{template "listed"}}{{end}}

{{define "nack"}}
update {{.Table}} set leased_until = {{template "unleased"}}
{{if .MaxDeliveries}}
  , refusals = refusals + 1, subscription = case when refusals + 1 < {{.MaxDeliveries}} then subscription else -1 end
{{end}}
where id = ?1
{{end}}

{{define "sweep"}}delete from {{.Table}} where {{template "mine" .}}expires_at <= ?1 and leased_until <= ?1{{end}}

{{define "rewind"}}
insert into {{.Table}} select * from {{.Table "_kept"}};
delete from {{.Table "_kept"}};
update {{.Table}} set leased_until = {{template "unleased"}};
{{end}}
