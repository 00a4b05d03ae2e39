# <%= ansible_managed %>
upstream app {
  <% for _, backend in ipairs(backends) do %>
  server <%= backend.address %>:<%= backend.port %><%= backend.backup and " backup" or "" %>;
  <% end %>
  keepalive_timeout <%= prov.filter("duration", idle_seconds) %>;
}
