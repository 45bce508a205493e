/** Whether htmx was answered from another address than it asked, as with the sign-in page once a login has expired. */
export const wasRedirected = ({ xhr, requestConfig }) =>
  new URL(xhr.responseURL).pathname !== new URL(requestConfig.path, location.href).pathname;
