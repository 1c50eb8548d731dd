# A log's columns in their order, each with its names in other language packs. Descriptions are always English.
columns:
  Time: [Hora, Zeit, Heure, Data/Ora, Tijd, Время]
  User full name: [Nombre completo del usuario, Nome completo, Vollständiger Name, Nom complet, "Nome completo dell'utente", Volledige naam, Полное имя пользователя]
  Affected user: [Usuario afectado, Usuário afetado, Utilizador afetado, Betroffene/r Nutzer/in, Utilisateur touché, Utilisateur concerné, Utente coinvolto, Over gebruiker, Затронутый пользователь]
  Event context: [Contexto del evento, Contexto do evento, Ereigniskontext, "Contexte de l'événement", "Contesto dell'evento", Gebeurteniscontext, Контекст события]
  Component: [Componente, Komponente, Composant, Компонент]
  Event name: []
  Description: [Descripción, Descrição, Beschreibung, Descrizione, Beschrijving, Описание]
  Origin: [Origen, Origem, Herkunft, Origine, Oorsprong, Источник]
  IP address: []
# The words between the two names when someone is logged in as another user.
logged_in_as: [as, como, als, en tant que, come, com a, jako, som, под именем, ως, كـ, sebagai]
# The word that opens a context which is a person.
user_context: [User, Usuario, Usuário, Utilizador, Nutzer/in, Utilisateur, Utente, Gebruiker, Пользователь]
